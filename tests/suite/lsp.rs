//! The language server, driven over standard input and output as an editor drives it.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::{Sandbox, command_in};

const RULES: &str = "/// Twice as much.
def double(amount: number): number = amount * 2
forbid big { ProjectExec(child) when \"😀\" != \"\", double(size(child)) > tripled(1) }
";

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    sandbox: Sandbox,
}

impl Editor {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("my rules/beside.rules", "\npub def tripled(amount: number): number = amount * 3\n");
        sandbox.write("my rules/broken.rules", "def (");
        let mut command = command_in(&sandbox.path(""));
        command.arg("lsp").env("HOME", sandbox.path("")).env("XDG_CACHE_HOME", sandbox.path("cache"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor = Self { replies: BufReader::new(server.stdout.take().unwrap()), server, sandbox };
        assert_eq!(editor.ask("initialize", json!({ "capabilities": {} }))["capabilities"]["hoverProvider"], true);
        editor.send(Notification::new("initialized".into(), json!({})));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.sandbox.path("my%20rules").display())
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::to_value(Message::read(&mut self.replies).unwrap().unwrap()).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params));
        let mut reply = self.receive();
        let part = if reply.get("error").is_some() { "error" } else { "result" };
        reply[part].take()
    }

    fn ask_at(&mut self, method: &str, line: u32, character: u32) -> Value {
        let (uri, position) = (self.uri("a.rules"), json!({ "line": line, "character": character }));
        self.ask(&format!("textDocument/{method}"), json!({ "textDocument": { "uri": uri }, "position": position }))
    }

    /// Opens or changes the document, and gives its diagnostics.
    fn edit(&mut self, method: &str, text: &str) -> Value {
        let document = json!({ "uri": self.uri("a.rules"), "languageId": "rules", "version": 1, "text": text });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.send(Notification::new(format!("textDocument/{method}"), params));
        self.receive()["params"]["diagnostics"].take()
    }

    fn quit(mut self) {
        self.ask("shutdown", Value::Null);
        self.send(Notification::new("exit".into(), Value::Null));
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn diagnostics_follow_edits() {
    let mut editor = Editor::start();
    assert_eq!(editor.edit("didOpen", RULES), json!([]));
    let misspelt = editor.edit("didChange", &RULES.replace("size(", "sise(").replace('\n', "\r\n"));
    assert_eq!(misspelt[0]["message"], "unknown function `sise`\ndid you mean `size`?");
    assert_eq!(misspelt[0]["range"]["start"], json!({ "line": 2, "character": 56 }), "columns count UTF-16 units");
    assert_eq!(editor.edit("didChange", "forbid f { Project() }")[0]["severity"], 2);
    assert_eq!(editor.ask("textDocument/rename", json!({}))["code"], -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({}))["code"], -32602);
    editor.quit();
}

#[test]
fn hover_and_definition_reach_every_kind_of_name() {
    let mut editor = Editor::start();
    editor.edit("didOpen", RULES);
    let hover = |editor: &mut Editor, character| editor.ask_at("hover", 2, character)["contents"]["value"].take();
    assert_eq!(hover(&mut editor, 50), "```rules\ndef double(amount: number): number\n```\nTwice as much.");
    assert!(hover(&mut editor, 57).as_str().unwrap().contains("def size(plan: plan): number"));
    assert_eq!(editor.ask_at("hover", 99, 99), Value::Null);

    assert_eq!(editor.ask_at("definition", 2, 62)["range"]["start"], json!({ "line": 2, "character": 25 }));
    let beside = editor.ask_at("definition", 2, 73);
    assert_eq!((&beside["uri"], &beside["range"]["start"]["line"]), (&json!(editor.uri("beside.rules")), &json!(1)));
    let built_in = editor.ask_at("definition", 2, 14);
    let copy = std::fs::read_to_string(built_in["uri"].as_str().unwrap().trim_start_matches("file://")).unwrap();
    let line = copy.lines().nth(built_in["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
    assert!(line.starts_with("physical ProjectExec("), "{line}");
    editor.quit();
}

#[test]
fn completion_works_in_the_middle_of_an_edit() {
    let mut editor = Editor::start();
    editor.edit("didOpen", RULES);
    let offers = |items: &Value, label: &str| items.as_array().unwrap().iter().any(|item| item["label"] == label);
    editor.edit("didChange", &RULES.replace("tripled(1) }", "conf(\"spark.sql."));
    let names = editor.ask_at("completion", 2, 50);
    assert!(["double", "child", "SortMergeJoin", "when"].iter().all(|label| offers(&names, label)));
    let settings = editor.ask_at("completion", 2, 999);
    assert!(offers(&settings, "spark.sql.shuffle.partitions") && !offers(&settings, "double"));
    editor.quit();
}

#[test]
fn formatting_replaces_the_whole_text() {
    let mut editor = Editor::start();
    editor.edit("didOpen", "def  yes():bool=true");
    let params =
        json!({ "textDocument": { "uri": editor.uri("a.rules") }, "options": { "tabSize": 4, "insertSpaces": true } });
    let edits = editor.ask("textDocument/formatting", params);
    assert_eq!(edits[0]["newText"], "def yes(): bool = true\n");
    assert_eq!(edits[0]["range"]["end"], json!({ "line": 0, "character": 20 }));
    editor.quit();
}
