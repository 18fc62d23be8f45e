//! The name of each kind of finding.

macro_rules! codes {
    ($($variant:ident $name:literal $(($allowable:ident))?,)*) => {
        /// A kind of finding. docs/diagnostics.md explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Whether `allow` can silence it.
            pub fn is_allowable(self) -> bool {
                match self { $(Self::$variant => !stringify!($($allowable)?).is_empty(),)* }
            }
        }
    };
}

codes! {
    Syntax "syntax",
    Limit "limit",
    UnknownName "unknown_name",
    DuplicateName "duplicate_name",
    NoInitial "no_initial",
    TwoInitials "two_initials",
    TypeMismatch "type_mismatch",
    NoClock "no_clock",
    Misplaced "misplaced",
    NameCollision "name_collision",
    LeavesFinal "leaves_final",
    Shadowed "shadowed" (allowable),
    Unreachable "unreachable" (allowable),
    DeadEnd "dead_end" (allowable),
    Trap "trap" (allowable),
    Unused "unused" (allowable),
    Ambiguous "ambiguous",
    WireName "wire_name",
    TwoWriters "two_writers",
    OrderDependent "order_dependent",
    Race "race" (allowable),
    Diverges "diverges",
    Stuck "stuck",
    Rejected "rejected",
    LostEffect "lost_effect" (allowable),
    PhantomEffect "phantom_effect" (allowable),
    ReorderedEffect "reordered_effect" (allowable),
    NeedsIds "needs_ids" (allowable),
    NeedsLookup "needs_lookup" (allowable),
    Unproven "unproven" (allowable),
    NeedlessReplay "needless_replay" (allowable),
    BadChart "bad_chart",
    EndlessLoop "endless_loop",
    NoMatrix "no_matrix" (allowable),
    ReplyRejected "reply_rejected" (allowable),
    PairsChanged "pairs_changed",
    Unsupported "unsupported",
    Import "import",
}

impl Code {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }
}
