//! The lints that a machine's module allows. Nobody can mend a warning in generated code, so it must give none; but
//! each lint is allowed only where something in the machine can set it off.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;

use crate::context::Cx;
use crate::model::{Expr, ExprKind, Machine, Merge, Param, Statement, Trigger, Type};

pub(crate) fn allowed(cx: &Cx<'_>) -> TokenStream {
    let machine = cx.machine;
    let code = AuthorsCode::of(machine);
    let names = AuthorsNames::of(machine);
    let has_unread = cx.types.has_unread();
    // What the author computes, and the author's own types, can meet any of Clippy's lints.
    // What is printed around the author's Rust, a `let` or a state's data is not tailored to each case.
    let is_general = cx.unrolled().is_some()
        || machine.replay().is_some()
        || cx.has_authors_rust()
        || machine.blocks().flatten().any(|it| !it.is_straight())
        || machine.guards.iter().any(|guard| guard.returns.is_some());
    let is_open_ended =
        code.computes || has_unread || is_general || !machine.enums.is_empty() || !machine.rejections.is_empty();
    let is_like_its_file =
        cx.options.source.and_then(|path| path.file_stem()).is_some_and(|it| *it == *machine.snake_name());
    let is_all_copy = machine.fields.iter().all(|field| field.ty.is_copy() || !field.ty.is_understood());
    let has_branches = machine.row_order().has_stamps() || cx.debts().len() > 1;
    let lints = [
        // No program uses all of the module.
        (true, "dead_code"),
        (!cx.lifetimes.all.is_empty(), "elided_lifetimes_in_paths, single_use_lifetimes"),
        (has_unread || machine.typestate, "unused_lifetimes"),
        (is_general || is_all_copy || has_unread || machine.typestate || names.has_sum, "missing_copy_implementations"),
        (machine.typestate, "missing_debug_implementations"),
        (is_general && !has_unread, "private_bounds"),
        (is_general, "type_alias_bounds, unreachable_code, unreachable_patterns"),
        (
            is_general,
            "unused_assignments, unused_braces, unused_imports, unused_labels, unused_mut, unused_parens, unused_variables",
        ),
        (machine.visibility.is_some(), "unreachable_pub"),
        (is_general || names.breaks_case, "non_camel_case_types, non_snake_case"),
        (has_unread, "private_bounds, private_interfaces, unpredictable_function_pointer_comparisons"),
        (code.casts, "trivial_numeric_casts"),
        (code.compares, "unused_comparisons"),
        (is_open_ended, "clippy::all"),
        (!is_open_ended && names.breaks_style, "clippy::style"),
        (!is_open_ended && has_branches, "clippy::collapsible_match, clippy::if_same_then_else"),
        (!is_open_ended && is_like_its_file, "clippy::module_inception"),
        (
            !is_open_ended && names.is_wide,
            "clippy::large_enum_variant, clippy::result_large_err, clippy::too_many_arguments",
        ),
        // These are a project's taste in the code that it writes itself.
        (true, "clippy::nursery, clippy::pedantic, clippy::restriction"),
    ];
    let needed: Vec<&str> = lints.iter().filter(|(is_needed, _)| *is_needed).map(|(_, names)| *names).collect();
    let needed: TokenStream = needed.join(", ").parse().unwrap_or_default();
    quote!(#[allow(#needed)])
}

#[derive(Default)]
struct AuthorsCode {
    /// Whether it does more than pass on constants and parts of the event.
    computes: bool,
    compares: bool,
    casts: bool,
}

impl AuthorsCode {
    fn of(machine: &Machine) -> Self {
        // A number can be too like π, or have too many digits.
        let has_float = machine.consts.iter().any(|it| *it.ty.innermost() == Type::F64)
            || machine.fields.iter().any(|it| *it.ty.innermost() == Type::F64);
        let mut code = Self { computes: has_float, ..Self::default() };
        for block in machine.blocks() {
            code.computes |= block.iter().any(|it| matches!(it, Statement::Assign { op: Some(_), .. }));
            block.iter().flat_map(Statement::exprs).for_each(|expr| code.note(expr));
        }
        for rule in &machine.rules {
            code.computes |= rule.guard.is_some() || rule.needs.is_some();
            rule.guard.iter().for_each(|guard| code.note(guard));
            rule.needs.iter().for_each(|needs| code.note(&needs.key));
            if let Trigger::After(delay) | Trigger::Every(delay) = &rule.trigger {
                code.note(delay);
            }
        }
        code
    }

    fn note(&mut self, expr: &Expr) {
        use ExprKind::{At, Binary, Cast, Const, Payload, Some, Value, Version};
        expr.walk(&mut |part| {
            self.computes |=
                !matches!(part.kind, Value(_) | Const(_) | Payload(_) | At | Version | Some(_)) || part.ty == Type::F64;
            self.compares |= matches!(part.kind, Binary(op, ..) if op.is_comparison());
            self.casts |= matches!(part.kind, Cast(_));
        });
    }
}

struct AuthorsNames {
    breaks_case: bool,
    /// Whether Clippy may object to a name, or to how a doc comment is laid out.
    breaks_style: bool,
    /// Whether some list of parameters is long.
    is_wide: bool,
    /// Whether a field is left out of `RecordData`, which may then be all `Copy`.
    has_sum: bool,
}

impl AuthorsNames {
    fn of(machine: &Machine) -> Self {
        let enums: [Vec<&str>; 3] = [
            machine.states.iter().map(|it| it.name.as_str()).collect(),
            machine.events.iter().map(|it| it.ident.as_str()).collect(),
            machine.effects.iter().map(|it| it.name.as_str()).collect(),
        ];
        let mut types = enums.concat();
        types.push(&machine.name);
        types.extend(machine.rejections.iter().map(String::as_str));
        for declared in &machine.enums {
            types.extend(declared.variants.iter().map(|it| it.name.as_str()).chain([declared.name.as_str()]));
        }
        let mut lists: Vec<&[Param]> = machine.events.iter().map(|it| it.payload.as_slice()).collect();
        lists.extend(machine.guards.iter().map(|it| it.params.as_slice()));
        lists.extend(machine.effects.iter().map(|it| it.params.as_slice()));
        let mut values: Vec<&str> = machine.fields.iter().map(|it| it.name.as_str()).collect();
        lists.iter().for_each(|params| values.extend(params.iter().map(|it| it.name.as_str())));
        let mut methods: Vec<String> = machine.guards.iter().map(|it| it.name.to_snake_case()).collect();
        methods.extend(enums[2].iter().map(|name| name.to_snake_case()));
        let mut docs = vec![&machine.docs];
        docs.extend(machine.states.iter().map(|it| &it.docs));
        docs.extend(machine.events.iter().map(|it| &it.docs));
        docs.extend(machine.fields.iter().map(|it| &it.docs));
        docs.extend(machine.effects.iter().map(|it| &it.docs));

        let is_odd_type = |name: &&str| !name.starts_with(char::is_uppercase) || name.contains('_') || *name == "Self";
        let is_odd_value = |name: &&str| {
            name.contains(char::is_uppercase) || name.contains("__") || name.starts_with('_') || name.ends_with('_')
        };
        let is_acronym = |name: &&str| name.len() > 2 && name.chars().all(char::is_uppercase);
        let is_conventional = |name: &String| {
            ["as", "from", "into", "is", "len", "new", "to"].contains(&name.split('_').next().unwrap_or(""))
        };
        let has_layout =
            |line: &String| !line.is_empty() && !line.starts_with(|first: char| first.is_alphabetic() || first == '`');
        let breaks_case = types.iter().any(is_odd_type) || values.iter().any(is_odd_value);
        Self {
            breaks_case,
            breaks_style: breaks_case
                || types.iter().any(is_acronym)
                || enums.iter().any(|variants| repeats_a_word(variants))
                || methods.iter().any(is_conventional)
                || values.iter().any(|name| ["foo", "baz", "quux"].contains(name))
                || docs.iter().any(|lines| lines.iter().any(has_layout)),
            is_wide: lists.iter().any(|params| params.len() > 3),
            has_sum: machine.fields.iter().any(|field| field.merge == Some(Merge::Sum)),
        }
    }
}

/// Whether the variants all start or end alike, or one of them repeats the name of its enum.
fn repeats_a_word(variants: &[&str]) -> bool {
    let [first, _, _, ..] = variants else { return false };
    let first = first.to_snake_case();
    let mut ends = [first.split('_').next(), first.rsplit('_').next()];
    for variant in variants {
        let words = variant.to_snake_case();
        ends[0] = ends[0].filter(|&word| words.split('_').next() == Some(word));
        ends[1] = ends[1].filter(|&word| words.rsplit('_').next() == Some(word));
    }
    ends != [None, None]
        || variants.iter().any(|variant| ["State", "Event", "Effect"].iter().any(|it| variant.contains(it)))
}
