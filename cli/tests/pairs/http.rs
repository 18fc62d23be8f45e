//! `conform --url`, against a server that the test runs on a loopback port of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use fromset::webhook::{Request, Scheme, verify};
use fromset_compiler::matrix::PositionId;
use fromset_compiler::model::EventId;
use fromset_core::json::{Decoded, JsonMachine};
use test_support::command::{Ran, Sandbox};

use crate::conform::failed;
use crate::handler::{Handler, compile};
use crate::{CYCLE, example, json, sandbox};

const SECRET: &str = "whsec_dGVzdA==";

/// Runs `conform` against the handler, which keeps each row's state in a file, and gives the bodies that it got.
fn post(source: &str, handler: &mut Handler, scheme: Option<Scheme>, args: &[&str]) -> (Ran, Vec<String>) {
    let sandbox = sandbox(&[]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let url = format!("http://{address}/hooks");
    let mut command = sandbox.write("m.fsm", source).command(["conform", "m.fsm", "--format=json", "--url", &url]);
    command.args(args).args(["--", "cat", "rows/{key}"]).env("FROMSET_HOOK_SECRET", SECRET);
    std::thread::scope(|scope| {
        let served = listener.incoming().map_while(|stream| serve(stream.unwrap(), handler, &sandbox, scheme, &url));
        let server = scope.spawn(|| served.collect());
        let ran = Ran::of(&mut command, b"");
        drop(TcpStream::connect(address));
        (ran, server.join().unwrap())
    })
}

fn serve(
    stream: TcpStream,
    handler: &mut Handler,
    rows: &Sandbox,
    scheme: Option<Scheme>,
    url: &str,
) -> Option<String> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let headers: Vec<_> = head.iter().filter_map(|line| line.split_once(": ")).collect();
    let length = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-length"))?.1;
    let mut body = vec![0; length.parse().unwrap()];
    reader.read_exact(&mut body).unwrap();

    if let Some(scheme) = scheme {
        verify(scheme, &[SECRET], &Request::new(&headers, &body).url(url)).unwrap();
    }
    let Ok(Decoded::Event(delivery)) = handler.machine.decode(&headers, &body) else { panic!("{body:?} is no event") };
    let key = delivery.key.clone();
    let status = handler.deliver(delivery);
    rows.write(format!("rows/{key}"), handler.state(&key).unwrap());
    (&stream).write_all(format!("HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n").as_bytes()).unwrap();
    String::from_utf8(body).ok()
}

#[test]
fn a_right_handler_passes_in_each_sender_s_envelope_and_signature() {
    let case =
        |name| std::fs::read_to_string(test_support::root().join(format!("tests/cases/{name}/machine.fsm"))).unwrap();
    let cloud = CYCLE.replace("by time;", "by version; envelope cloudevents;");
    for (source, scheme, args) in [
        (example("invoice"), Scheme::Stripe, &["--sign=stripe"][..]),
        (example("workflow_job"), Scheme::Github, &["--sign=github"]),
        (example("whatsapp_message"), Scheme::Meta, &["--sign=meta"]),
        (example("shopify_order"), Scheme::Shopify, &["--sign=shopify"]),
        (example("paddle_subscription"), Scheme::Paddle, &["--sign=paddle"]),
        (example("standard_contact"), Scheme::Standard, &["--sign=standard"]),
        (example("sendgrid_mail"), Scheme::Bearer, &["--sign=bearer"]),
        (example("email"), Scheme::Bearer, &["--sign=bearer"]),
        (case("paypal-refund-as-decimal-string"), Scheme::Slack, &["--sign=slack"]),
        (case("ses-event-inside-sns-string"), Scheme::Bearer, &["--sign=bearer"]),
        (case("adyen-failed-capture-shares-id"), Scheme::Bearer, &["--sign=bearer"]),
        (
            case("adyen-failed-capture-shares-id")
                .replace("pspReference);", "pspReference, NotificationRequestItem.success);"),
            Scheme::Bearer,
            &["--sign=bearer"],
        ),
        (case("revenuecat-times-in-milliseconds"), Scheme::Bearer, &["--sign=bearer"]),
        (case("sendgrid-array-in-one-request"), Scheme::Bearer, &["--sign=bearer"]),
        (case("whatsapp-batch-loses-statuses"), Scheme::Meta, &["--sign=meta"]),
        (example("message"), Scheme::Twilio, &["--sign=twilio", "--event=Failed"]),
        (example("subscription"), Scheme::Stripe, &["--sign=stripe", "--event=Saw(Active)"]),
        (cloud, Scheme::Standard, &["--sign=standard"]),
    ] {
        let mut handler = Handler::new(&compile(&source)[0]);
        let report = json(&post(&source, &mut handler, Some(scheme), &[args, &["--histories=5"]].concat()).0.success());
        assert!(report["skipped"] == 0 && report["passed"].as_u64() >= Some(4), "{report}");
    }
}

#[test]
fn a_body_is_what_the_sender_would_post() {
    let source = r#"machine Sub { delivery unordered; envelope stripe; initial state Absent; final state Due;
        event Fell(plan: String = items.data[0].price.id, status: String) as "sub.updated" when status == "past_due";
        on Fell from Absent -> Due; }"#;
    let args = ["--histories=0", "--data", r#"*={"customer":"cus_1","plan":"gold"}"#];
    let (ran, bodies) = post(source, &mut Handler::new(&compile(source)[0]), None, &args);
    ran.success();
    let body = json(&bodies[0]);
    let object = &body["data"]["object"];
    assert!(body["type"] == "sub.updated" && body["created"].is_i64() && object["id"].is_string(), "{body}");
    assert!(object["status"] == "past_due" && object["customer"] == "cus_1", "{body}");
    assert_eq!(object["items"]["data"][0]["price"]["id"], "gold");
}

#[test]
fn a_broken_pair_is_blamed_and_those_behind_it_are_skipped() {
    let mut handler = Handler::new(&compile(CYCLE)[0]);
    handler.broken = Some((EventId(1), PositionId(1)));
    let (ran, _) = post(CYCLE, &mut handler, None, &["--histories=0"]);
    assert_eq!((ran.code, failed(&ran)), (1, vec!["FellDue in Active".to_owned()]));
    assert_eq!(json(&ran.stdout)["skipped"], 4);
}

#[test]
fn a_server_that_never_answers_is_timed_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let ran = sandbox(&["invoice"]).run(["conform", "invoice.fsm", "--url", &url, "--timeout=100ms", "--", "true"]);
    assert!(ran.failure(2).contains("Created in Absent: timeout"));
}

/// Refuses every event, over TLS, and prints its port.
const SULKY_SERVER: &str = "
import http.server, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers['content-length']))
        self.send_response(500); self.send_header('content-length', '10'); self.end_headers()
        self.wfile.write(b'no such db')
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('cert.pem', 'key.pem')
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
";

#[test]
fn https_needs_a_trusted_certificate_and_a_wrong_answer_shows_its_body() {
    let Some((python, openssl)) = test_support::program(&["python3"]).zip(test_support::program(&["openssl"])) else {
        return;
    };
    let sandbox = sandbox(&["invoice"]);
    let certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -addext basicConstraints=critical,CA:FALSE -keyout key.pem -out cert.pem";
    Ran::of(Command::new(openssl).args(certify.split_whitespace()).current_dir(sandbox.path("")), b"").success();
    let mut server = Command::new(python);
    server.args(["-c", SULKY_SERVER]).current_dir(sandbox.path("")).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = server.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("https://127.0.0.1:{port}/");
    let run = |trust: &[&str]| {
        sandbox.run([&["conform", "invoice.fsm", "--histories=0", "--url", &url], trust, &["--", "true"]].concat())
    };
    let (untrusted, trusted) = (run(&[]), run(&["--cacert", "cert.pem"]));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(untrusted.failure(2).contains("certificate"));
    assert!(trusted.code == 1 && trusted.stdout.contains("no such db"), "{}{}", trusted.stdout, trusted.stderr);
}
