// Starts `rasp lsp`, and starts it again when the setting that names the command changes.

const { execFile } = require("node:child_process");
const path = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const documentSelector = ["rasp", "crasp"].flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

let client;
let restarting = Promise.resolve();

async function start(outputChannel) {
  const cwd = vscode.workspace.workspaceFolders?.[0].uri.fsPath;
  const given = vscode.workspace.getConfiguration("rasp").get("path") || "rasp";
  const command = path.basename(given) === given ? given : path.resolve(cwd ?? "", given);
  try {
    // With no input the server ends at once. If it cannot run, it says why, which the client library would not show.
    const trial = promisify(execFile)(command, ["lsp"], { cwd });
    trial.child.stdin?.end();
    await trial;
  } catch (error) {
    complain(`\`${command} lsp\` did not start: ${error.stderr || "there is no such command"}`);
    return;
  }
  const server = { command, args: ["lsp"], options: { cwd } };
  client = new LanguageClient("rasp", "RASP", server, { documentSelector, outputChannel });
  await client.start();
}

async function complain(message) {
  if (await vscode.window.showErrorMessage(message, "Set the path of rasp")) {
    vscode.commands.executeCommand("workbench.action.openSettings", "@id:rasp.path");
  }
}

async function stop() {
  const running = client;
  client = undefined;
  await running?.dispose();
}

exports.activate = (context) => {
  const log = vscode.window.createOutputChannel("RASP", { log: true });
  const restart = () => {
    restarting = restarting
      .then(stop)
      .then(() => start(log))
      .catch((error) => log.error(error));
  };
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("rasp.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("rasp.path") && restart()),
  );
  restart();
};

exports.deactivate = stop;
