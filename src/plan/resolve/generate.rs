//! Table-generating functions, in `LATERAL VIEW` and in the select list.

use super::expr::Level;
use super::from::rename;
use super::join::check_aliases;
use super::{Resolver, Scope, Source};
use crate::error::Result;
use crate::plan::{Operator, Output};
use crate::syntax::ast;

impl Resolver<'_> {
    pub(super) fn lateral_view(&mut self, view: &ast::LateralView) -> Result<Source> {
        let mut source = self.relation(&view.input)?;
        let outputs = self.generate(&mut source, &view.generator, &view.columns, view.outer)?;
        let generated = Scope::of_table(&view.alias.name, outputs);
        check_aliases(&source.scope, &generated, view.alias.span)?;
        source.scope.append(generated);
        Ok(source)
    }

    /// Multiplies the rows of `source`, and gives the new columns.
    pub(super) fn generate(
        &mut self,
        source: &mut Source,
        call: &ast::Call,
        names: &[ast::Ident],
        outer: bool,
    ) -> Result<Vec<Output>> {
        let function = self.function(&call.name)?;
        let arguments = self.arguments(call, &source.scope, Level::Groups)?;
        let (environment, mut shared) = (&self.planner.environment, Vec::new());
        let generated = function
            .bind_generator(arguments, environment, &mut |value| self.simple(function.name(), value, &mut shared))
            .map_err(|error| error.at(call.name.span))?;
        source.node.update(|node| node.compute(shared));
        let (mut arrays, mut outputs) = (Vec::new(), Vec::new());
        for (index, generated) in generated.into_iter().enumerate() {
            let name = names.get(index).map_or(generated.column.name.to_lowercase(), |name| name.name.clone());
            let id = self.columns.add(&name, generated.column.data_type);
            arrays.push((id, generated.array));
            outputs.push(Output::new(name, self.columns.value(id)));
        }
        rename(&mut outputs, names)?;
        source.node.update(|node| node.then(Operator::Generate { function: function.name(), arrays, outer }));
        Ok(outputs)
    }
}
