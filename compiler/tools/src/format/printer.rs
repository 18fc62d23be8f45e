//! Decides the space before each token.

use super::leaves::Leaf;
use crate::syntax::grammar::Rule;
use crate::syntax::lexer::{self, Kind};

const WIDTH: usize = 120;

const INDENT: &str = "    ";

#[derive(Default)]
pub(super) struct Printed {
    pub text: String,
    /// The `{`s to expand, because their lines are too wide.
    pub too_wide: Vec<usize>,
}

#[derive(Default)]
struct Printer {
    printed: Printed,
    /// Whether each open brace is expanded.
    braces: Vec<bool>,
    /// The outermost `{` of the current line that could be expanded.
    breakable: Option<usize>,
    /// Whether the current line holds more than comments.
    has_code: bool,
}

pub(super) fn print(leaves: &[Leaf<'_>]) -> Printed {
    let mut printer = Printer::default();
    for (index, leaf) in leaves.iter().enumerate() {
        printer.leaf(index.checked_sub(1).map(|previous| &leaves[previous]), leaf);
        if leaf.kind == Rule::open_brace && !leaf.is_expanded && leaves[index + 1].kind != Rule::close_brace {
            printer.breakable.get_or_insert(index);
        }
    }
    printer.printed
}

impl Printer {
    fn leaf(&mut self, previous: Option<&Leaf<'_>>, leaf: &Leaf<'_>) {
        let is_expanded = self.braces.last().copied().unwrap_or(true);
        let closes = matches!(leaf.kind, Rule::close_brace | Rule::EOI);
        let starts_line = is_expanded && (closes || previous.is_none_or(|previous| ends_item(previous, leaf)));
        let depth = self.braces.iter().filter(|&&expanded| expanded).count();
        let inner = depth + usize::from(!starts_line);
        let ends_machine =
            previous.is_some_and(|previous| previous.parent == Rule::machine && previous.kind == Rule::close_brace);
        let mut may_be_blank = starts_line && previous.is_none_or(|previous| previous.kind != Rule::open_brace);
        let mut must_be_blank = ends_machine && leaf.kind != Rule::EOI;

        let mut newlines = 0;
        let mut must_break = false;
        let mut after_comment = false;
        for token in lexer::tokens(leaf.gap, 0) {
            if token.kind == Kind::Space {
                newlines = token.text.matches('\n').count();
                continue;
            }
            if newlines > 0 {
                self.new_line(std::mem::take(&mut must_be_blank) || may_be_blank && newlines > 1, inner);
                may_be_blank = starts_line;
            } else if !self.printed.text.is_empty() {
                self.printed.text.push(' ');
            }
            self.printed.text.push_str(token.text.trim_end());
            (newlines, must_break, after_comment) = (0, token.text.starts_with("//"), true);
        }

        let hugs = matches!(leaf.kind, Rule::semicolon | Rule::comma | Rule::open_brace)
            || leaf.kind == Rule::kw_else && leaf.parent == Rule::if_statement;
        let follows_its_comment = after_comment && newlines == 0 && !closes && !self.has_code;
        if starts_line && !follows_its_comment {
            let blank = must_be_blank || may_be_blank && newlines > 1 && !closes;
            self.new_line(blank, depth - usize::from(leaf.kind == Rule::close_brace));
        } else if must_break || newlines > 0 && !hugs {
            self.new_line(
                false,
                if matches!(leaf.kind, Rule::close_paren | Rule::close_bracket | Rule::close_members) {
                    depth
                } else {
                    inner
                },
            );
        } else if after_comment || previous.is_some_and(|previous| is_spaced(previous, leaf)) {
            self.printed.text.push(' ');
        }
        self.printed.text.push_str(&leaf.text);
        self.has_code = true;
        match leaf.kind {
            Rule::open_brace => self.braces.push(leaf.is_expanded),
            Rule::close_brace => _ = self.braces.pop(),
            _ => {}
        }
        if self.breakable.is_some() {
            let line = self.printed.text.rsplit('\n').next().unwrap_or_default();
            if line.chars().nth(WIDTH).is_some() {
                self.printed.too_wide.extend(self.breakable.take());
            }
        }
    }

    fn new_line(&mut self, blank: bool, depth: usize) {
        if !self.printed.text.is_empty() {
            self.printed.text.push_str(if blank { "\n\n" } else { "\n" });
        }
        self.printed.text.extend(std::iter::repeat_n(INDENT, depth));
        (self.breakable, self.has_code) = (None, false);
    }
}

/// Whether `next` starts an item, a statement or a reply.
fn ends_item(previous: &Leaf<'_>, next: &Leaf<'_>) -> bool {
    match previous.kind {
        Rule::open_brace | Rule::semicolon => true,
        Rule::close_brace => !matches!(next.kind, Rule::semicolon | Rule::comma | Rule::kw_by | Rule::kw_else),
        Rule::comma => matches!(previous.parent, Rule::process | Rule::enum_decl),
        _ => false,
    }
}

fn is_spaced(previous: &Leaf<'_>, next: &Leaf<'_>) -> bool {
    use Rule::{
        borrow, close_brace, close_bracket, close_paren, colon, comma, deref, dot, dots, generics, minus, not,
        open_brace, open_bracket, open_paren, semicolon, times, turbofish,
    };
    match (previous.kind, next.kind) {
        (borrow, _) => previous.text.ends_with("mut"),
        (open_paren | open_bracket | dot | not | minus | deref, _) | (open_brace, close_brace) => false,
        (dots, _) => matches!(next.kind, open_brace),
        (_, dots) => next.parent == Rule::members || matches!(previous.kind, comma | Rule::equals | Rule::assign_op),
        (_, open_bracket) => next.parent == Rule::array,
        (_, semicolon | comma | colon | dot | close_paren | close_bracket | generics | turbofish | times) => false,
        (_, open_paren) => {
            matches!(next.parent, Rule::operand | Rule::condition | Rule::joined | Rule::statuses | Rule::object_cases)
        }
        _ => true,
    }
}
