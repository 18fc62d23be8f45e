//! A running server, and a plain HTTP client for it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use fromset::webhook::{self, Scheme};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use test_support::command::Sandbox;

pub const SECRET: &str = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0";
pub const TOKEN: &str = "token-of-the-test";
pub const STRIPE: [&str; 3] = ["invoice.fsm", "--verify", "stripe"];
/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

/// A folder with `invoice.fsm` and `lamp.fsm`.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_fromset"));
    sandbox.write("invoice.fsm", include_str!("../../../examples/manual/invoice.fsm"));
    sandbox.write(
        "lamp.fsm",
        "machine Lamp {
            initial state Off; state On; final state Broken;
            event Push(level: u8), Kick; data level: u8; effect Shine;
            on Push from Off -> On { level = event.level; emit Shine; }
            on Kick from * -> Broken;
        }",
    );
    sandbox
}

/// `fromset serve` on a free port, with both secrets.
pub fn serve(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command(["serve", "--listen", "127.0.0.1:0"].iter().chain(args));
    command.env("FROMSET_HOOK_SECRET", SECRET).env("FROMSET_TOKEN", TOKEN).env_remove("FROMSET_DB");
    command
}

/// It is killed when dropped.
pub struct Served {
    child: Child,
    pub client: Client,
}

impl Served {
    /// Its log goes to `serve.log`.
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::of(sandbox, &mut serve(sandbox, args))
    }

    pub fn of(sandbox: &Sandbox, command: &mut Command) -> Self {
        let log = std::fs::File::options().append(true).create(true).open(sandbox.path("serve.log")).unwrap();
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on http://").map(str::to_owned);
        let served = Self { child, client: Client(address.clone().unwrap_or_default()) };
        assert!(address.is_some(), "it did not start: {}", sandbox.read("serve.log"));
        served
    }

    pub fn terminate(&self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    pub fn exit_code(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl std::ops::Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[derive(Clone)]
pub struct Client(String);

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Answer {
    pub fn read(mut stream: TcpStream) -> io::Result<Self> {
        let mut text = String::new();
        stream.read_to_string(&mut text)?;
        let (head, body) = text.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(Self { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.to_owned() })
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The status, and the error's code or else the verdict.
    pub fn brief(&self) -> String {
        let json = self.json();
        format!("{} {}", self.status, json["error"].as_str().or(json["verdict"].as_str()).unwrap_or("-"))
    }
}

impl Client {
    pub fn address(&self) -> &str {
        &self.0
    }
    pub fn connect(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(&self.0)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(stream)
    }

    /// Sends the head of a request such as `GET /healthz`. Under HTTP/1.0 the answer is whatever comes until the end.
    pub fn begin(&self, line: &str, headers: &[(&str, &str)], length: usize) -> io::Result<TcpStream> {
        let headers: String = headers.iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
        let mut stream = self.connect()?;
        stream.write_all(format!("{line} HTTP/1.0\r\nContent-Length: {length}\r\n{headers}\r\n").as_bytes())?;
        Ok(stream)
    }

    pub fn request(&self, line: &str, headers: &[(&str, &str)], body: &str) -> io::Result<Answer> {
        let mut stream = self.begin(line, headers, body.len())?;
        stream.write_all(body.as_bytes())?;
        Answer::read(stream)
    }

    pub fn with_token(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        self.request(line, &[&[("Authorization", &*format!("Bearer {TOKEN}"))], headers].concat(), body).unwrap()
    }

    pub fn get(&self, path: &str) -> Answer {
        self.with_token(&format!("GET {path}"), &[], "")
    }

    pub fn command(&self, row: &str, id: &str, body: Value) -> Answer {
        self.with_token(&format!("POST /machines/{row}"), &[("Idempotency-Key", id)], &body.to_string())
    }

    pub fn signed(&self, path: &str, signature: &[(&str, String)], body: &str) -> io::Result<Answer> {
        let headers: Vec<_> = signature.iter().map(|(name, value)| (*name, value.as_str())).collect();
        self.request(&format!("POST {path}"), &headers, body)
    }

    /// Posts to the invoice machine, as Stripe would.
    pub fn try_hook(&self, body: &str) -> io::Result<Answer> {
        let signature = webhook::sign(Scheme::Stripe, SECRET, "", &webhook::Request::new(&[], body.as_bytes()));
        self.signed("/hooks/Invoice", &signature.unwrap(), body)
    }

    pub fn hook(&self, body: &str) -> Answer {
        self.try_hook(body).unwrap()
    }
}

/// A Stripe event of the type `invoice.KIND`.
pub fn invoice_event(key: &str, kind: &str) -> String {
    let object = json!({ "id": key, "number": format!("N-{key}"), "amount_paid": 500 });
    let (id, kind) = (format!("evt_{key}_{kind}"), format!("invoice.{kind}"));
    json!({ "id": id, "type": kind, "created": 1_700_000_000, "data": { "object": object } }).to_string()
}

/// Waits for what another process does in the background.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}
