//! `fromset init`.

use std::path::PathBuf;

use crate::input::ChoiceError;
use crate::{Error, Exit, input, output};

macro_rules! templates {
    ($($name:literal $summary:literal,)*) => {
        &[$(Template { name: $name, summary: $summary, text: include_str!(concat!("../../templates/", $name, ".fsm")) },)*]
    };
}

struct Template {
    name: &'static str,
    summary: &'static str,
    text: &'static str,
}

const TEMPLATES: &[Template] = templates! {
    "invoice" "a Stripe invoice",
    "subscription" "a Stripe subscription, as snapshots",
    "payment" "a Stripe payment, with its dispute",
    "dispute" "a Stripe dispute, in a row of its own",
    "refund" "a Stripe refund",
    "workflow_job" "a GitHub Actions job",
    "pull_request" "a GitHub pull request, with `replay`",
"message" "a Twilio message",
    "email" "an email through Amazon SES",
    "sendgrid_mail" "an email through SendGrid",
    "whatsapp_message" "a WhatsApp message",
    "shopify_order" "a Shopify order",
    "paddle_subscription" "a Paddle subscription",
    "standard_contact" "a contact, in the form of Standard Webhooks",
    "door" "a door with a lock: ordered events, a guard and an effect",
    "tcp" "a TCP connection",
};

/// Start a .fsm file from one of the example lifecycles
#[derive(clap::Args)]
pub struct Args {
    /// The lifecycle to start from; --list shows them
    #[arg(default_value = "invoice")]
    template: String,
    /// Where to write it, or - for stdout [default: TEMPLATE.fsm]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// List the templates
    #[arg(long, conflicts_with_all = ["template", "output"])]
    list: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{} exists already, and is left as it is; choose another name with --output", .0.display())]
struct Exists(PathBuf);

pub fn run(args: Args) -> Result<Exit, Error> {
    if args.list {
        output::print(&TEMPLATES.iter().map(|it| format!("{:21}{}\n", it.name, it.summary)).collect::<String>())?;
        return Ok(Exit::Success);
    }
    let name = args.template.to_lowercase().replace('-', "_");
    let template = (TEMPLATES.iter().find(|it| it.name == name.trim_end_matches(".fsm")))
        .ok_or_else(|| ChoiceError::unknown("template", &args.template, TEMPLATES.iter().map(|it| it.name)))?;
    let path = args.output.unwrap_or_else(|| format!("{}.fsm", template.name).into());
    if input::is_dash(&path) {
        output::print(template.text)?;
    } else if path.symlink_metadata().is_ok() {
        return Err(Exists(path).into());
    } else {
        output::write_files(&[(&path, template.text)])?;
        output::say(format_args!("wrote {0}; next, try `fromset check {0}` and `fromset matrix {0}`", path.display()));
    }
    Ok(Exit::Success)
}
