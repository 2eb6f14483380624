//! Closes the gaps that passes leave in a function's tables.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::{Block, Function, Value};

impl Function {
    /// Compacts the function if a third of its values are no longer used.
    pub fn compact_if_sparse(&mut self) {
        let listed = self.blocks.values().map(|block| block.params.len() + block.insts.len());
        if 3 * (listed.sum::<usize>() + self.constants.len()) < 2 * self.values.len() {
            self.compact();
        }
    }

    /// Drops unreachable blocks and unlisted values. The rest are numbered anew in their old
    /// order, so that later passes decide as they would have.
    fn compact(&mut self) {
        let cfg = self.cfg();
        let mut is_kept = self.value_map::<bool>();
        for data in cfg.order().iter().map(|&block| &self[block]) {
            let defined = data.params.iter().chain(&data.insts);
            let operands = data.insts.iter().flat_map(|&inst| &self[inst].args);
            defined
                .chain(operands)
                .copied()
                .chain(data.terminator.uses())
                .for_each(|v| is_kept[v] = true);
        }
        let values = retain(&mut self.values, |value| is_kept[value]);
        let blocks = retain(&mut self.blocks, |block| cfg.is_reachable(block));
        let value = |old: Value| values[old].expect("it is used");
        let block = |old: Block| blocks[old].expect("it is reachable");

        for inst in self.values.values_mut() {
            inst.args.iter_mut().for_each(|arg| *arg = value(*arg));
        }
        for data in self.blocks.values_mut() {
            data.params.iter_mut().chain(&mut data.insts).for_each(|old| *old = value(*old));
            data.terminator.map_uses(value);
            data.terminator.edges_mut().iter_mut().for_each(|edge| edge.block = block(edge.block));
        }
        self.constants.retain(|_, constant| values[*constant].map(|new| *constant = new).is_some());
        let ranges = self.param_ranges.iter();
        self.param_ranges =
            ranges.filter_map(|(&param, &range)| Some((values[param]?, range))).collect();
    }
}

/// Keeps the entries of `table` that `keep` accepts, and gives their new keys.
pub fn retain<K: EntityRef, V>(
    table: &mut PrimaryMap<K, V>,
    keep: impl Fn(K) -> bool,
) -> PrimaryMap<K, Option<K>> {
    let mut new_keys = (0..).map(K::new);
    let keys = table.keys().map(|key| keep(key).then(|| new_keys.next())?);
    let keys: PrimaryMap<K, Option<K>> = keys.collect();
    let mut entries: Vec<V> = std::mem::take(table).into();
    let mut is_kept = keys.values().map(Option::is_some);
    entries.retain(|_| is_kept.next() == Some(true));
    entries.shrink_to(entries.len() * 5 / 4);
    *table = entries.into();
    keys
}

#[cfg(test)]
mod tests {
    use crate::ir::{Function, parse, verify};

    #[test]
    fn numbers_close_up_in_order() {
        let function = |[first, second, sum, next]: [&str; 4]| {
            format!(
                "\nfunction @f -> int {{\nb0({first}: int in [0, 9]):\n    \
                 {sum} = add {first}, 5\n    \
                 jump {next}({sum})\n{next}({second}: int):\n    return {second}\n}}\n"
            )
        };
        let mut module = parse(&function(["v3", "v7", "v40", "b9"])).unwrap();
        module.functions.values_mut().for_each(Function::compact);
        verify(&module).unwrap();
        assert_eq!(module.to_string(), function(["v0", "v1", "v2", "b1"]));
    }
}
