//! How a step's effects are written and returned.
//!
//! A statement returns them through the column of its verdict, as `apply[…]`, or for those that wait until a lookup is
//! settled as `lookup?[…]`. So no table needs a column for them.

use super::dialect::{Dialect, native_type};
use super::expr::Writer;
use super::layout::RESULTS;
use super::row::Row;
use super::target::Target;
use super::text::{Sql, all, atom, case, infix, lines, quoted};
use crate::model::{EffectId, Expr, Type};

impl Writer<'_, '_> {
    /// An argument that SQL cannot work out is left out.
    pub fn emit(&mut self, effect: EffectId, args: &[Expr], row: &Row) {
        let declared = &self.target.machine[effect];
        self.emitted.push_text(&format!(",{{\"effect\":\"{}\",\"args\":{{", declared.name));
        let mut comma = "";
        for (arg, param) in args.iter().zip(&declared.params) {
            let before = (self.report.len(), self.failures.len(), self.params.clone());
            let was_aside = std::mem::replace(&mut self.params.is_aside, true);
            let value = self.expr(arg, row);
            self.params.is_aside = was_aside;
            self.failures.truncate(before.1);
            if self.report.len() > before.0 || self.is_without_event && self.params.names().len() > 1 {
                self.report.truncate(before.0);
                self.params = before.2;
                continue;
            }
            self.emitted.push_text(&format!("{}\"{}\":", std::mem::replace(&mut comma, ","), param.name));
            self.emitted.push(as_json(self.dialect, &value, &arg.ty));
        }
        self.emitted.push_text("}}");
    }
}

fn as_json(dialect: Dialect, value: &Sql, ty: &Type) -> Sql {
    let value = &atom!("{value}");
    let json = match (dialect, ty.innermost()) {
        // It is worked out even where it overflows, and the event is rejected.
        (Dialect::Postgres, Type::Int(_)) => atom!("{value}::numeric::text"),
        (Dialect::Postgres, _) => atom!("to_json({value}::{})::text", dialect.column_type(ty)),
        (_, Type::Bool) => atom!("CASE {value} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"),
        (_, Type::Time) => atom!("json_quote(strftime('%Y-%m-%dT%H:%M:%fZ', {value}, 'unixepoch'))"),
        (_, Type::Opaque(_)) if native_type(ty).is_none() => atom!("CASE WHEN json_valid({value}) THEN {value} END"),
        (_, Type::Opaque(_)) => {
            atom!("json_quote(CASE typeof({value}) WHEN 'blob' THEN lower(hex({value})) ELSE {value} END)")
        }
        _ => atom!("json_quote({value})"),
    };
    atom!("coalesce({json}, 'null')")
}

impl Target<'_> {
    /// What a statement returns, from the columns of `RESULTS`. The last of those may be given as an expression.
    pub fn results(&self, is_packed: bool, unknown_state: Option<Sql>) -> String {
        let mut results = RESULTS.map(quoted).to_vec();
        let verdict = atom!("{}", results[0]);
        results[3] = unknown_state.map_or_else(|| results[3].clone(), |it| format!("{it} AS {}", results[3]));
        let [mut effects, mut owed] = [(); 2].map(|()| self.dialect.string("[]"));
        if is_packed {
            let find = if self.dialect == Dialect::Postgres { "strpos" } else { "instr" };
            let at = format!("{find}({verdict} || '[', '[')");
            let (array, is_owed) = (atom!("substr({verdict}, {at})"), infix!("substr({verdict}, 7, 1) = '?'"));
            let is_now = all([self.dialect.contains(&verdict, "["), is_owed.not()]);
            (effects, owed) = (case([(is_now, array.clone())], effects), case([(is_owed, array)], owed));
            results[0] = format!("rtrim(substr({verdict}, 1, {at} - 1), '?') AS {verdict}");
        }
        if !self.machine.effects.is_empty() {
            results.extend([format!("{} AS \"effects\"", effects.bare()), format!("{} AS \"owed\"", owed.bare())]);
        }
        lines(1, results)
    }
}
