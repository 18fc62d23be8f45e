//! A source as it was written. Nothing here is resolved.

use fromset_core::{Order, Verdict};

use super::terms::{BinaryOp, Docs, Merge, UnaryOp, Verb};
use crate::source::Span;

/// A piece of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word<'a> {
    /// An identifier's has no `r#`.
    pub text: &'a str,
    pub span: Span,
}

/// A string literal, with its escapes read.
#[derive(Clone, Debug)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

/// One name after `was`.
#[derive(Clone, Debug)]
pub struct Former {
    pub name: Text,
    /// Whether it is an identifier, which `names` may have spelt another way, and not a string.
    pub is_declared: bool,
}

#[derive(Debug, Default)]
pub struct File<'a> {
    pub consts: Vec<Const<'a>>,
    pub enums: Vec<Enum<'a>>,
    pub machines: Vec<Machine<'a>>,
}

#[derive(Debug, Default)]
pub struct Machine<'a> {
    pub name: Word<'a>,
    pub was: Vec<Former>,
    pub docs: Docs,
    pub visibility: Option<Word<'a>>,
    /// With its angle brackets.
    pub generics: Option<Word<'a>>,
    pub enums: Vec<Enum<'a>>,
    /// From `machine` to the closing brace.
    pub span: Span,
    pub settings: Vec<(Span, Setting<'a>)>,
    pub body: Body<'a>,
    pub events: Vec<Event<'a>>,
    pub fields: Vec<Field<'a>>,
    pub consts: Vec<Const<'a>>,
    pub guards: Vec<Signature<'a>>,
    pub effects: Vec<Signature<'a>>,
    pub rules: Vec<Rule<'a>>,
    /// What was skipped after syntax errors.
    pub skipped: Vec<&'a str>,
}

#[derive(Debug)]
pub enum Setting<'a> {
    /// The number is that after `by sequence from`.
    Delivery(Order, Option<Word<'a>>),
    /// Its window.
    Replay(Option<Word<'a>>),
    EarlySkip(Vec<Word<'a>>),
    Envelope(Option<Word<'a>>, Vec<EnvelopePart<'a>>),
    Names(Text),
    /// The paths, and the types after `for`.
    Derive(Vec<Word<'a>>, Vec<Word<'a>>),
    /// The types that take the attributes before it.
    For(Vec<Word<'a>>),
    /// Its type and its unit.
    Clock(Word<'a>, Word<'a>),
    AsyncLocal,
    Allow(Vec<(Word<'a>, Vec<Word<'a>>)>),
    Pairs(Text),
    Table(Text, Vec<(Word<'a>, Text)>),
    Typestate,
    Object(Box<Object<'a>>),
    Index(Vec<Word<'a>>),
}

#[derive(Debug)]
pub struct Object<'a> {
    pub by: Place,
    /// Statuses, each group with its states.
    pub cases: Vec<(WireGroup<'a>, Vec<Word<'a>>)>,
    pub lines: Vec<ObjectLine<'a>>,
}

/// It has places, or else a condition.
#[derive(Debug)]
pub struct ObjectLine<'a> {
    pub name: Word<'a>,
    pub places: Vec<Place>,
    pub holds: Option<Condition<'a>>,
}

#[derive(Debug)]
pub struct Enum<'a> {
    pub name: Word<'a>,
    pub docs: Docs,
    pub variants: Vec<Variant<'a>>,
}

#[derive(Debug)]
pub struct Variant<'a> {
    pub name: Word<'a>,
    pub docs: Docs,
    pub stored: Option<Text>,
    pub was: Vec<Former>,
}

/// What a machine or a state holds.
#[derive(Debug, Default)]
pub struct Body<'a> {
    pub states: Vec<State<'a>>,
    /// Each `initial -> …`, or a history state's default.
    pub entries: Vec<Entry<'a>>,
    pub enter: Vec<Statement<'a>>,
    pub exit: Vec<Statement<'a>>,
}

#[derive(Debug, Default)]
pub struct State<'a> {
    pub name: Word<'a>,
    pub docs: Docs,
    pub is_initial: bool,
    pub is_final: bool,
    pub is_parallel: bool,
    /// Whether it is deep, for a history state.
    pub history: Option<bool>,
    pub holds: Vec<Field<'a>>,
    pub stored: Option<Text>,
    pub was: Vec<Former>,
    pub body: Body<'a>,
}

#[derive(Debug)]
pub struct Entry<'a> {
    pub span: Span,
    pub targets: Vec<Word<'a>>,
    /// The targets that are given values.
    pub values: Vec<Call<'a>>,
    pub block: Vec<Statement<'a>>,
}

#[derive(Debug)]
pub struct Event<'a> {
    pub name: Word<'a>,
    pub was: Vec<Former>,
    pub docs: Docs,
    pub is_command: bool,
    pub payload: Vec<Param<'a>>,
    pub wire_groups: Vec<WireGroup<'a>>,
    pub overrides: Vec<EnvelopePart<'a>>,
    /// A snapshot's `by`.
    pub by: Option<Place>,
    /// Where a snapshot finds the status before.
    pub from: Option<Place>,
    /// The statuses on the wire, each list with its state.
    pub statuses: Vec<(Vec<Text>, Word<'a>)>,
    /// A snapshot's block.
    pub block: Vec<Statement<'a>>,
}

#[derive(Debug)]
pub struct Param<'a> {
    pub name: Word<'a>,
    pub docs: Docs,
    pub ty: Word<'a>,
    pub place: Option<Place>,
    /// Its `move`.
    pub moved: Option<Span>,
}

#[derive(Debug)]
pub struct WireGroup<'a> {
    pub names: Vec<Text>,
    pub when: Option<Condition<'a>>,
}

#[derive(Debug)]
pub enum Condition<'a> {
    Place(Place),
    /// The right side is a literal or a name, perhaps negated.
    Compare(Place, BinaryOp, Expr<'a>),
    Not(Box<Condition<'a>>),
    All(Vec<Condition<'a>>),
    Any(Vec<Condition<'a>>),
}

#[derive(Debug)]
pub struct EnvelopePart<'a> {
    pub name: Word<'a>,
    pub places: Vec<Place>,
}

/// A path is `Place::Data` here, whatever it turns out to start from.
#[derive(Debug)]
pub struct Place {
    pub place: super::terms::Place,
    pub span: Span,
}

#[derive(Debug)]
pub struct Field<'a> {
    pub name: Word<'a>,
    pub was: Vec<Former>,
    pub docs: Docs,
    pub ty: Word<'a>,
    pub default: Option<Expr<'a>>,
    pub merge: Option<(Merge, Span)>,
}

#[derive(Debug)]
pub struct Const<'a> {
    pub name: Word<'a>,
    pub docs: Docs,
    pub ty: Word<'a>,
    pub value: Expr<'a>,
}

/// A guard, a `fn` or an effect.
#[derive(Debug)]
pub struct Signature<'a> {
    pub name: Word<'a>,
    pub was: Vec<Former>,
    pub docs: Docs,
    pub params: Vec<Param<'a>>,
    pub is_pure: bool,
    pub returns: Option<Word<'a>>,
    pub fails: Option<Word<'a>>,
}

#[derive(Debug)]
pub struct Rule<'a> {
    pub span: Span,
    pub trigger: Trigger<'a>,
    /// With `*`, `from` lists the exceptions.
    pub from_any: bool,
    pub from: Vec<Word<'a>>,
    pub ending: Ending<'a>,
    pub needs: Option<Box<Needs<'a>>>,
    pub guard: Option<Box<Expr<'a>>>,
    pub otherwise: Option<(Verdict, Span)>,
    /// The targets that are given values.
    pub values: Vec<Call<'a>>,
    /// The names after `reject`, as its ending and after `else`.
    pub rejections: [Option<Word<'a>>; 2],
    pub block: Vec<Statement<'a>>,
}

#[derive(Debug)]
pub enum Trigger<'a> {
    /// Each event, with the target that picks one of a snapshot's.
    Events(Vec<(Word<'a>, Option<Word<'a>>)>),
    AnyEvent,
    Auto,
    Done(Option<Word<'a>>),
    After(Box<Expr<'a>>),
    Every(Box<Expr<'a>>),
}

#[derive(Debug)]
pub enum Ending<'a> {
    /// `A`, or `A & B`.
    Move {
        targets: Vec<Word<'a>>,
        internal: bool,
    },
    /// A snapshot's `A | B`.
    OneOf(Vec<Word<'a>>),
    Stay,
    Verdict(Verdict),
}

#[derive(Debug)]
pub struct Needs<'a> {
    pub span: Span,
    pub machine: Word<'a>,
    pub key: Expr<'a>,
    pub reached: Word<'a>,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub span: Span,
    pub kind: StatementKind<'a>,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    Assign {
        place: Expr<'a>,
        op: Option<BinaryOp>,
        value: Expr<'a>,
    },
    Let {
        name: Word<'a>,
        is_mut: bool,
        ty: Option<Word<'a>>,
        value: Expr<'a>,
    },
    /// Each condition with its block, and then the block after the last `else`.
    If(Vec<(Expr<'a>, Vec<Statement<'a>>)>, Vec<Statement<'a>>),
    Rust(Expr<'a>),
    Emit {
        call: Call<'a>,
        always: bool,
    },
    Raise(Call<'a>),
    Process(Box<Process<'a>>),
}

/// A name with its arguments.
#[derive(Debug)]
pub struct Call<'a> {
    pub name: Word<'a>,
    pub args: Vec<Expr<'a>>,
}

#[derive(Debug)]
pub struct Process<'a> {
    pub verb: Verb,
    pub into: Option<Word<'a>>,
    pub machine: Option<Word<'a>>,
    /// The key of a `call` or a `send`, or the pid of a `kill`.
    pub to: Option<Expr<'a>>,
    pub message: Option<Call<'a>>,
    pub label: Option<Text>,
    /// `check_after` or `timeout`, with its duration.
    pub waits: Vec<(Word<'a>, Expr<'a>)>,
    pub replies: Vec<(Word<'a>, Word<'a>)>,
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
    /// The operators between here and the deepest operand.
    pub(super) depth: usize,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Number(&'a str),
    String(String),
    /// A name, or a path such as `u32::MAX`.
    Name(Word<'a>),
    Call(Call<'a>),
    /// `receiver.name`.
    Member(Box<Expr<'a>>, Word<'a>),
    Method(Box<Expr<'a>>, Call<'a>),
    Unary(UnaryOp, Box<Expr<'a>>),
    Binary(BinaryOp, Box<Expr<'a>>, Box<Expr<'a>>),
    Cast(Box<Expr<'a>>, Word<'a>),
    /// An expression that only Rust has, with those inside it.
    Rust(Form<'a>, Vec<Expr<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form<'a> {
    /// A tuple, an array, a range, or a literal such as a `char`.
    Group,
    /// `Name { field: value, shorthand }`.
    Struct,
    Index,
    Borrow {
        is_mut: bool,
    },
    Deref,
    /// With its parameters.
    Closure(Word<'a>),
    /// With its pattern. A second operand is the pattern's guard.
    Matches(Word<'a>),
    /// Its contents are not parsed.
    Macro,
}

impl<'a> ExprKind<'a> {
    /// The expressions directly inside it.
    pub fn operands(&self) -> impl Iterator<Item = &Expr<'a>> {
        let (first, second, rest): (Option<&Expr>, Option<&Expr>, &[Expr]) = match self {
            Self::Number(_) | Self::String(_) | Self::Name(_) => (None, None, &[]),
            Self::Call(call) => (None, None, &call.args),
            Self::Rust(_, operands) => (None, None, operands),
            Self::Member(inner, _) | Self::Unary(_, inner) | Self::Cast(inner, _) => (Some(inner), None, &[]),
            Self::Method(receiver, call) => (Some(receiver), None, &call.args),
            Self::Binary(_, left, right) => (Some(left), Some(right), &[]),
        };
        first.into_iter().chain(second).chain(rest)
    }
}
