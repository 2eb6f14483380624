//! A profile as text: the costliest functions and source lines.

use std::cmp::Reverse;
use std::fmt;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Cost, Profile, Scope, Unit};
use crate::text::printable;

impl Profile<'_> {
    /// The `rows` costliest functions, without their callees, then as many lines.
    pub fn table(&self, rows: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let functions = self.ranked(|_, scope| self.scopes.names(scope).last().copied());
            self.write_rows(f, "function", functions, rows)?;
            let lines = self.ranked(|pc, _| Some(self.info.place(pc)?.whole_line()));
            if lines.is_empty() {
                return Ok(());
            }
            let named = lines.into_iter().map(|(place, cost)| (self.info.display(place), cost));
            writeln!(f)?;
            self.write_rows(f, "line", named.collect(), rows)
        })
    }

    /// The costs by the `key` of each instruction, highest first.
    fn ranked<K: Copy + Ord + Hash>(
        &self,
        key: impl Fn(u32, Scope) -> Option<K>,
    ) -> Vec<(K, Cost)> {
        let mut sums: FxHashMap<K, Cost> = FxHashMap::default();
        for (pc, scope, cost) in self.instructions() {
            if let Some(key) = key(pc, scope) {
                *sums.entry(key).or_default() += cost;
            }
        }
        let mut ranked: Vec<_> = sums.into_iter().collect();
        ranked.sort_by_key(|&(key, cost)| (Reverse(cost), key));
        ranked
    }

    fn write_rows(
        &self,
        f: &mut fmt::Formatter<'_>,
        heading: &str,
        ranked: Vec<(impl fmt::Display, Cost)>,
        rows: usize,
    ) -> fmt::Result {
        let total: Cost = self.instructions().map(|(.., cost)| cost).sum();
        let cycles_cell = |cycles: &dyn fmt::Display| match self.unit {
            Unit::Instructions => String::new(),
            Unit::Cycles => format!("{cycles:>14}"),
        };
        let cache_cells = |lookups: &dyn fmt::Display, rate: &str| match total.lookups {
            0 => String::new(),
            _ => format!(" {lookups:>12} {rate:>8}"),
        };
        let row = |name: String, cost: Cost| {
            let share = 100.0 * cost.cycles as f64 / total.cycles as f64;
            let cycles = cycles_cell(&cost.cycles);
            let rate = format!("{:.1}%", 100.0 * cost.hits as f64 / cost.lookups as f64);
            let cache = cache_cells(&cost.lookups, if cost.lookups == 0 { "" } else { &rate });
            format!(
                "{:>14}{cycles} {share:>6.1}%{cache}  {}\n",
                cost.instructions,
                printable(&name)
            )
        };
        let cache = cache_cells(&"accesses", "hit rate");
        writeln!(
            f,
            "{:>14}{} {:>7}{cache}  {heading}",
            "instructions",
            cycles_cell(&"cycles"),
            "share"
        )?;
        let (shown, rest) = ranked.split_at(rows.min(ranked.len()));
        for (name, cost) in shown {
            f.write_str(&row(name.to_string(), *cost))?;
        }
        if !rest.is_empty() {
            let others = rest.iter().map(|&(_, cost)| cost).sum();
            f.write_str(&row(format!("({} more)", rest.len()), others))?;
        }
        Ok(())
    }
}
