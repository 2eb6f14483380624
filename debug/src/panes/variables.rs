//! The selected frame's variables, then the globals; in assembly, the data labels.

use super::{Role, Row, Target, View};
use crate::debugger::VariableKind;

pub(super) fn rows(view: &View, width: u16) -> impl Iterator<Item = Row> {
    view.debugger.visible_variables(width.into()).map(|variable| {
        let name = match variable.kind {
            VariableKind::Parameter | VariableKind::Local => Role::Strong,
            VariableKind::Outer | VariableKind::Global => Role::Name,
            VariableKind::Display => Role::Present,
        };
        let value = if variable.value.is_some() { Role::Plain } else { Role::Faint };
        Row::default()
            .cell([name.of(&variable.name)], Target::Variable(variable.name.clone()))
            .spans([Role::Faint.of(" = "), value.of(variable.text())])
    })
}
