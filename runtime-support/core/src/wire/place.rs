//! Where a value is found in a webhook.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// A header, or a path into the body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub(super) root: Root,
    pub(super) path: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Root {
    Header(String),
    Body,
    Data,
    GithubObject,
    CloudAttribute(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Segment {
    Key(String),
    Index(usize),
}

impl Place {
    const fn at(root: Root) -> Self {
        Self { root, path: Vec::new() }
    }

    /// An HTTP header.
    #[must_use]
    pub fn header(name: &str) -> Self {
        Self::at(Root::Header(name.into()))
    }

    /// The whole body.
    #[must_use]
    pub const fn body() -> Self {
        Self::at(Root::Body)
    }

    /// The envelope's `data`.
    #[must_use]
    pub const fn data() -> Self {
        Self::at(Root::Data)
    }

    /// The object that a GitHub event is about, such as `workflow_job` or `issue`.
    #[must_use]
    pub const fn github_object() -> Self {
        Self::at(Root::GithubObject)
    }

    /// A CloudEvents attribute: a `ce-` header in binary mode, and a member of the body in structured mode.
    #[must_use]
    pub fn cloud_attribute(name: &str) -> Self {
        Self::at(Root::CloudAttribute(name.into()))
    }

    /// A member of the object that is here.
    #[must_use]
    pub fn key(mut self, name: &str) -> Self {
        self.path.push(Segment::Key(name.into()));
        self
    }

    /// An element of the array that is here.
    #[must_use]
    pub fn index(mut self, index: usize) -> Self {
        self.path.push(Segment::Index(index));
        self
    }
}

/// A path as people read it, such as `data.object.items[0]`.
pub(super) struct Path<'a>(pub &'a str, pub &'a [Segment]);

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut dot = if self.0.is_empty() { "" } else { "." };
        f.write_str(self.0)?;
        for segment in self.1 {
            match segment {
                Segment::Key(key) => write!(f, "{dot}{key}")?,
                Segment::Index(index) => write!(f, "[{index}]")?,
            }
            dot = ".";
        }
        Ok(())
    }
}
