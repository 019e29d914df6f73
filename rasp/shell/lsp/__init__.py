"""The language server of `rasp lsp`: the answers of `rasp.editor`, over the Language Server Protocol."""
