//! A folder with a machine, a database and an export, and the real binary in it.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

/// So many rows are past due, and so many have the rare price, whatever the size.
pub const RARE: u64 = 200;

pub struct Project {
    folder: tempfile::TempDir,
    pub rows: u64,
}

/// The `n`th of so many subscriptions. Keys are random, as a sender's are.
pub fn object(n: u64, of: u64) -> String {
    let key = n.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let status = if n.is_multiple_of(of / RARE) { "past_due" } else { "active" };
    let price = if n % (of / RARE) == 1 { "rare" } else { "usual" };
    format!(
        r#"{{"id":"sub_{key:016x}","object":"subscription","created":1700000000,"currency":"eur","customer":"cus_{n}","items":{{"object":"list","data":[{{"id":"si_{n}","quantity":1,"price":{{"id":"{price}","unit_amount":500}}}}]}},"status":"{status}"}}"#
    )
}

impl Project {
    /// Without a URL, its database is SQLite, beside the build: the system's folder for temporary files may be in memory.
    pub fn new(url: Option<String>, rows: u64) -> Self {
        let folder = tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
        let settings = format!("machines = [\"it.fsm\"]\ndb = {:?}", url.as_deref().unwrap_or("it.db"));
        std::fs::write(folder.path().join("fromset.toml"), settings).unwrap();
        let source = std::fs::read_to_string(test_support::root().join("examples/machines/subscription.fsm")).unwrap();
        std::fs::write(folder.path().join("it.fsm"), source.replace("early skip;", "early skip; index price;"))
            .unwrap();
        Self { folder, rows }
    }

    /// As one list of Stripe's.
    pub fn write_export(&self) {
        let mut file = BufWriter::new(File::create(self.folder.path().join("export.json")).unwrap());
        for n in 0..self.rows {
            write!(file, "{}{}", if n == 0 { r#"{"object":"list","data":["# } else { "," }, object(n, self.rows))
                .unwrap();
        }
        write!(file, r#"],"has_more":false}}"#).and_then(|()| file.flush()).unwrap();
    }

    pub fn add_field(&self) {
        let path = self.folder.path().join("it.fsm");
        let source =
            std::fs::read_to_string(&path).unwrap().replace("Saw(customer:", "Saw(currency: String, customer:");
        let source =
            source.replace("customer = event.customer;", "customer = event.customer; currency = event.currency;");
        std::fs::write(path, source.replace("index price;", "index price; data currency: String max;")).unwrap();
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = bench_usage::fromset();
        command.args(args.split(' ')).current_dir(self.folder.path());
        command
    }

    /// Rows a second, and the peak in megabytes. Its last words must be `summary`.
    pub fn measure(&self, args: &str, summary: &str) -> (f64, f64) {
        let (began, log) = (Instant::now(), self.folder.path().join("log"));
        let child = self.command(args).stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let megabytes = bench_usage::wait(child).megabytes;
        let rate = self.rows as f64 / began.elapsed().as_secs_f64();
        assert_eq!(std::fs::read_to_string(log).unwrap().trim_end(), summary);
        (rate, megabytes)
    }
}
