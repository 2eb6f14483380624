//! The selected frame's variables, then the globals; in assembly, the data labels.

use ratatui::text::Span;

use super::{Row, Target, View};

pub(super) fn rows(view: &View, width: u16) -> impl Iterator<Item = Row> {
    let limit = usize::from(width);
    let variables = view.debugger.visible_variables(limit);
    variables.map(|variable| {
        let name_style = if variable.kind == rvkit_debug::debugger::VariableKind::Global {
            view.theme.name
        } else {
            view.theme.name.patch(view.theme.strong)
        };
        let value_style =
            if variable.value.is_some() { Default::default() } else { view.theme.faint };
        let name = [Span::styled(variable.name.clone(), name_style)];
        let row = Row::default()
            .cell(name, Target::Value(variable.name.clone()))
            .text(Span::styled(" = ", view.theme.faint));
        row.text(Span::styled(variable.text().to_owned(), value_style))
    })
}
