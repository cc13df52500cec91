//! SciPy's linkage matrix.

use super::MergeTree;

impl MergeTree {
    /// One `[left, right, height, rows]` per merge, the merges of identical rows first.
    ///
    /// A height is the merge's number, from 1, and not a distance: SciPy cuts by height, and
    /// returns too few clusters where heights tie or fall.
    pub fn linkage(&self) -> Vec<[f64; 4]> {
        let n_rows = self.leaves.len();
        let mut linkage = Vec::with_capacity(n_rows - 1);
        let mut join = |a: LinkageNode, b: LinkageNode| {
            let joined = LinkageNode { id: (n_rows + linkage.len()) as u32, rows: a.rows + b.rows };
            let height = linkage.len() as u32 + 1;
            linkage.push([a.id.min(b.id), a.id.max(b.id), height, joined.rows].map(f64::from));
            joined
        };

        let mut nodes = vec![LinkageNode { id: 0, rows: 0 }; self.n_leaves()];
        for (row, &leaf) in self.leaves.iter().enumerate() {
            let (node, row) = (&mut nodes[leaf as usize], LinkageNode { id: row as u32, rows: 1 });
            *node = if node.rows == 0 { row } else { join(*node, row) };
        }
        for [low, high] in self.merges() {
            nodes[low as usize] = join(nodes[low as usize], nodes[high as usize]);
        }
        linkage
    }
}

/// A cluster as SciPy numbers it.
#[derive(Clone, Copy)]
struct LinkageNode {
    id: u32,
    rows: u32,
}
