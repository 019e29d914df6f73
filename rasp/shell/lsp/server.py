"""The language server. It only keeps the open texts and passes messages: programs are built in the `Pool`."""

from __future__ import annotations

import asyncio
import os
import sys
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import count
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from rasp.builder.loading import LIBRARY_FOLDER
from rasp.files import shipped_folder
from rasp.shell.lsp import colours, messages
from rasp.shell.lsp.pool import Pool
from rasp.shell.lsp.worker import Failure, Question, Snapshot
from rasp.syntax import cr

_PAUSE = 0.15  # seconds without a keystroke before a text is checked


@dataclass
class _Document:
    path: str
    revision: int = 0
    check: asyncio.Task[None] | None = None


class _Editing:
    def __init__(self, server: LanguageServer, time_limit: float) -> None:
        self._server = server
        self._pool = Pool(time_limit)
        self._documents: dict[str, _Document] = {}  # by URI
        self._revisions = count(1)

    def watch_files(self, _: types.InitializedParams) -> None:
        workspace = self._server.client_capabilities.workspace
        if workspace and (watching := workspace.did_change_watched_files) and watching.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*.{rasp,cr}")])
            registration = types.Registration("programs", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._server.client_register_capability(types.RegistrationParams([registration]))

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        path = to_fs_path(item.uri) or item.uri.replace("/", ":")  # A text with no file loads from the working folder.
        if item.language_id == "crasp" and not path.lower().endswith(cr.SUFFIX):
            path += cr.SUFFIX
        self._documents.setdefault(item.uri, _Document(path))
        self._renew(item.uri)

    def changed(self, params: types.DidChangeTextDocumentParams | types.DidSaveTextDocumentParams) -> None:
        self._renew(params.text_document.uri)

    def files_changed(self, _: types.DidChangeWatchedFilesParams) -> None:
        self._renew(None)

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if document := self._documents.pop(uri, None):
            self._outdate(document)
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._renew(None)

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        answer = await self._ask_at("hover", params)
        abilities = self._server.client_capabilities.text_document
        formats = abilities and abilities.hover and abilities.hover.content_format
        return answer and messages.hover(answer, types.MarkupKind.Markdown in (formats or ()))

    async def definition(self, params: types.DefinitionParams) -> types.Location | None:
        answer = await self._ask_at("definition", params)
        return None if answer is None or isinstance(answer, Failure) else messages.location(answer, self._uri_of)

    async def completion(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        answer = await self._ask_at("completions", params)
        if answer is None or isinstance(answer, Failure):
            return []
        if params.context and params.context.trigger_character in ('"', "/"):  # and not a division or a string's end
            answer = [offer for offer in answer if offer.kind == "file"]
        return messages.completions(answer)

    def colour(self, params: types.SemanticTokensParams) -> types.SemanticTokens:
        uri = params.text_document.uri
        if uri not in self._documents:
            return types.SemanticTokens([])
        return colours.semantic_tokens(self._text(uri), self._documents[uri].path, self._encoding)

    async def shutdown(self, _: None) -> None:
        for document in self._documents.values():
            self._outdate(document)
        await self._pool.close()

    @property
    def _encoding(self) -> str:
        return types.PositionEncodingKind(self._server.workspace.position_encoding).value

    def _text(self, uri: str) -> str:
        return self._server.workspace.get_text_document(uri).source

    def _renew(self, changed: str | None) -> None:
        """Checks that document again, and each one that may load it."""
        for uri, document in self._documents.items():
            if uri == changed or "load" in self._text(uri):
                self._outdate(document)
                document.revision = next(self._revisions)
                document.check = asyncio.create_task(self._check(uri, _PAUSE * (1 if uri == changed else 2)))

    def _outdate(self, document: _Document) -> None:
        self._pool.outdate(document.path)
        if document.check:
            document.check.cancel()

    async def _check(self, uri: str, pause: float) -> None:
        await asyncio.sleep(pause)
        found = messages.diagnostics(await self._pool.ask(Question(self._snapshot(uri), "diagnostics")), self._uri_of)
        number = self._server.workspace.get_text_document(uri).version
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, number))

    async def _ask_at(
        self, member: str, params: types.HoverParams | types.DefinitionParams | types.CompletionParams
    ) -> Any:
        uri, position = params.text_document.uri, params.position
        if uri not in self._documents:
            return None
        snapshot = self._snapshot(uri)
        answer = await self._pool.ask(Question(snapshot, member, (position.line, position.character)))
        is_current = uri in self._documents and self._documents[uri].revision == snapshot.revision
        return answer if is_current or not isinstance(answer, Failure) else None

    def _snapshot(self, uri: str) -> Snapshot:
        document = self._documents[uri]
        buffers = {other.path: self._text(its_uri) for its_uri, other in self._documents.items()}
        return Snapshot(document.revision, document.path, self._text(uri), buffers, self._encoding)

    def _uri_of(self, path: str) -> str:
        """An open document keeps the editor's own spelling, since two spellings would open it twice."""
        folder, _, name = path.partition("/")
        path = str(shipped_folder("stdlib") / name) if folder == LIBRARY_FOLDER else path
        real = os.path.realpath(path)
        known = (uri for uri, document in self._documents.items() if os.path.realpath(document.path) == real)
        return next(known, None) or from_fs_path(os.path.abspath(path)) or path


def serve(time_limit: float) -> None:
    """On the standard input and output, until the editor ends it."""
    # Whole texts, because pygls also breaks lines at a form feed or U+2028, and would then misplace a partial change.
    server = LanguageServer("rasp", version("rasp-lang"), types.TextDocumentSyncKind.Full)
    editing = _Editing(server, time_limit)
    features: dict[str, Any] = {
        types.INITIALIZED: editing.watch_files,
        types.TEXT_DOCUMENT_DID_OPEN: editing.opened,
        types.TEXT_DOCUMENT_DID_CHANGE: editing.changed,
        types.TEXT_DOCUMENT_DID_SAVE: editing.changed,
        types.TEXT_DOCUMENT_DID_CLOSE: editing.closed,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: editing.files_changed,
        types.TEXT_DOCUMENT_HOVER: editing.hover,
        types.TEXT_DOCUMENT_DEFINITION: editing.definition,
        types.TEXT_DOCUMENT_COMPLETION: editing.completion,
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: editing.colour,
        types.SHUTDOWN: editing.shutdown,
    }
    options = {
        types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(trigger_characters=["@", '"', "/"]),
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: colours.LEGEND,
    }
    for method, handler in features.items():
        server.feature(method, options.get(method))(partial(handler))  # pygls marks it, and a method takes no marks
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes the stream that it is given
        server.start_io(stdout=output)
