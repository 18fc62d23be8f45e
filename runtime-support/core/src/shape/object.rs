//! Where the parts of a row are in its sender's object. None of this is public API.

#![allow(missing_docs, reason = "they are named as in the language")]

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectShape {
    /// How the names of Stripe's events about it begin, such as `customer.subscription`.
    pub kind: Option<String>,
    pub status: Option<ObjectPath>,
    pub cases: Vec<ObjectCase>,
    pub fields: Vec<ObjectField>,
    pub key: Vec<ObjectPath>,
    pub at: Vec<ObjectPath>,
    pub version: Vec<ObjectPath>,
    pub since: Vec<ObjectPath>,
    /// The `table` block: its name, and each role with its column.
    pub table: Option<String>,
    pub columns: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectCase {
    pub statuses: Vec<String>,
    pub when: Option<ObjectTest>,
    pub states: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectField {
    pub name: String,
    pub paths: Vec<ObjectPath>,
    pub holds: Option<ObjectTest>,
    /// Whether rules give it the time of an event, which is only near the object's own.
    pub from_stamp: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectPath {
    pub text: String,
    pub steps: Vec<PathStep>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathStep {
    Key(String),
    Index(usize),
    Convert { convert: String, places: Option<u8> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ObjectTest {
    Compare { path: ObjectPath, op: String, value: serde_json::Value },
    Not { not: Box<ObjectTest> },
    All { all: Vec<ObjectTest> },
    Any { any: Vec<ObjectTest> },
}
