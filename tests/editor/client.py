"""An editor for the tests: pygls's client, which starts `rasp lsp` and talks to it through pipes."""

import asyncio
import os
import sys
from collections import defaultdict
from pathlib import Path

from tests.support.extras import require

types = require("lsprotocol.types")
LanguageClient = require("pygls.lsp.client").LanguageClient

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # seconds, only so that a fault ends the test


class Editor:
    """Files are named by their paths within `folder`, where the server runs."""

    def __init__(self, folder, *arguments, capabilities=None):
        self.folder = folder
        self.loop = asyncio.new_event_loop()
        self.client = LanguageClient("tests", "1")
        self.published = defaultdict(asyncio.Queue)
        self.versions = defaultdict(int)
        self.registered, self.complaints = [], []
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: self.published[p.uri].put_nowait(p))
        self.client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda p: self.registered.extend(p.registrations))
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda p: self.complaints.append(p.message))
        command = [sys.executable, "-P", "-m", "rasp", "lsp", *arguments]
        self.wait(lambda: self.client.start_io(*command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}))
        params = types.InitializeParams(capabilities or types.ClientCapabilities())
        self.abilities = self.wait(lambda: self.client.initialize_async(params)).capabilities
        self.client.initialized(types.InitializedParams())

    def wait(self, start):
        async def patiently():
            return await asyncio.wait_for(start(), PATIENCE)

        return self.loop.run_until_complete(patiently())

    def quit(self, politely=True):
        """The server's exit status."""
        if politely:
            self.wait(lambda: self.client.shutdown_async(None))
            self.client.exit(None)
        else:
            self.client._server.stdin.close()
        status = self.wait(self.client._server.wait)
        log = self.wait(self.client._server.stderr.read).decode()
        self.wait(self.client.stop)
        self.loop.close()
        assert "Traceback" not in log and not self.complaints, (log, self.complaints)
        return status

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text, language="rasp"):
        self.versions[name] += 1
        item = types.TextDocumentItem(self.uri(name), language, self.versions[name], text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name, text):
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, name):
        self.versions[name] += 1
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def problems(self, name, until=lambda found: True):
        """The next that are published for the text as it stands."""
        while True:
            report = self.wait(self.published[self.uri(name)].get)
            if report.version == self.versions[name] and until(report.diagnostics):
                return list(report.diagnostics)

    def hover(self, name, line, character):
        params = types.HoverParams(self.document(name), types.Position(line, character))
        return self.wait(lambda: self.client.text_document_hover_async(params))

    def definition(self, name, line, character):
        params = types.DefinitionParams(self.document(name), types.Position(line, character))
        return self.wait(lambda: self.client.text_document_definition_async(params))

    def completions(self, name, line, character, trigger=None):
        context = trigger and types.CompletionContext(types.CompletionTriggerKind.TriggerCharacter, trigger)
        params = types.CompletionParams(self.document(name), types.Position(line, character), context)
        return {item.label: item for item in self.wait(lambda: self.client.text_document_completion_async(params))}


def ends(place):
    return place.start.line, place.start.character, place.end.line, place.end.character
