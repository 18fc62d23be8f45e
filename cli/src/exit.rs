//! How a command ends.

/// How a command that did its job ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    Findings,
}

impl Exit {
    pub fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Success }
    }
}

/// A command's own typed error: a wrong call, or input that cannot be read.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
