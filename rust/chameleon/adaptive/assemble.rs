//! The rule's joins, replayed as merges of ranks now that some vertices have changed places.

use super::gather::Parts;
use super::score::Join;
use crate::Result;
use crate::chameleon::history::{History, Judged, Subtree};
use crate::chameleon::sample::Sample;
use crate::runtime::Run;
use crate::runtime::memory::{ahead, prefetch_at};

const VACANT: u32 = u32::MAX;

/// Each vertex joins its anchor, then the parts form, and then they merge.
pub fn history(
    sample: &Sample,
    parts: &Parts,
    joins: &[Join],
    anchors: &[u32],
    run: &Run,
) -> Result<History> {
    let mut history = History { merges: Vec::with_capacity(sample.len()), ..History::default() };
    // The lowest rank in each vertex's place, and then in the group of which it is the lowest.
    let mut ranks = vec![VACANT; sample.len()];
    let mut rows = vec![0.0; parts.groups.len()];
    let mut unite = |kept: &mut u32, gone: u32| {
        if gone.max(*kept) != VACANT {
            history.merges.push([*kept, gone]);
        }
        *kept = gone.min(*kept);
    };
    for (vertex, (&anchor, &rank)) in anchors.iter().zip(sample.lists.ranks()).enumerate() {
        unite(&mut ranks[anchor as usize], rank);
        rows[parts.groups.labels()[anchor as usize] as usize] += sample.density.rows(vertex);
    }
    run.check()?;
    for (place, &[kept, gone]) in parts.joins.iter().enumerate() {
        // A round's joins come in order of strength, so from all over.
        prefetch_at(&ranks, ahead(&parts.joins, place));
        let gone = ranks[gone as usize];
        unite(&mut ranks[kept as usize], gone);
    }
    run.check()?;

    let node = |(part, rows)| Subtree { rank: ranks[parts.groups.members(part)[0] as usize], rows };
    let mut nodes: Vec<Subtree> = rows.into_iter().enumerate().map(node).collect();
    for join in joins {
        merge(&mut nodes, join.sides, join.judged, &mut history);
    }
    nodes.retain(|node| node.rank != VACANT);
    nodes.sort_unstable_by_key(|node| node.rank);
    Ok(History { left: nodes, ..history })
}

/// A side that has lost all its vertices makes no merge.
fn merge(nodes: &mut [Subtree], sides: [u32; 2], judged: Option<Judged>, history: &mut History) {
    let [kept, gone] = sides.map(|part| part as usize);
    let pair =
        [nodes[kept], std::mem::replace(&mut nodes[gone], Subtree { rank: VACANT, rows: 0.0 })];
    if pair.iter().all(|side| side.rank != VACANT) {
        history.record_judged(pair, judged);
    }
    nodes[kept] = pair[0].union(pair[1]);
}
