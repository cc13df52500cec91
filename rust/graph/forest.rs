//! The components of a graph and the heaviest tree across each, by Boruvka's method.

use crate::Result;
use crate::points::DisjointSets;
use crate::runtime::Run;

/// An edge that may join two trees.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Zeroable)]
pub struct Branch {
    /// The two vertices.
    pub ends: [u32; 2],
    /// Above zero.
    pub weight: f32,
}

/// The spanning forest of greatest weight among `len` vertices, heaviest edge first.
///
/// Of two equal edges the earlier one counts as heavier. There must be fewer than 2^32.
pub fn heaviest_forest(len: usize, edges: &[Branch], run: &Run) -> Result<Vec<Branch>> {
    // One integer orders the edges and names them, so a tree's best edge is a plain maximum.
    let key =
        |index: usize| u64::from(edges[index].weight.to_bits()) << 32 | u64::from(!(index as u32));
    let edge = |key: u64| edges[!(key as u32) as usize];
    let mut between: Vec<(u64, [u32; 2])> =
        (0..edges.len()).map(|index| (key(index), edges[index].ends)).collect();
    let mut trees = DisjointSets::new(len);
    let mut roots: Vec<u32> = (0..len as u32).collect();
    let mut root_of = roots.clone();
    let mut best = vec![0; len];
    let mut chosen = Vec::with_capacity(len);
    while !between.is_empty() {
        run.check()?;
        for &(key, [a, b]) in &between {
            best[a as usize] = best[a as usize].max(key);
            best[b as usize] = best[b as usize].max(key);
        }
        for &root in &roots {
            let key = std::mem::take(&mut best[root as usize]);
            if key != 0 && trees.join(edge(key).ends[0], edge(key).ends[1]).is_some() {
                chosen.push(key);
            }
        }
        roots.iter().for_each(|&root| root_of[root as usize] = trees.find(root));
        roots.retain(|&root| root_of[root as usize] == root);

        // Unlike `retain`, this has no branch to mispredict.
        let mut kept = 0;
        for index in 0..between.len() {
            let (key, [a, b]) = between[index];
            let ends = [root_of[a as usize], root_of[b as usize]];
            between[kept] = (key, ends);
            kept += usize::from(ends[0] != ends[1]);
        }
        between.truncate(kept);
    }
    chosen.sort_unstable();
    Ok(chosen.into_iter().rev().map(edge).collect())
}
