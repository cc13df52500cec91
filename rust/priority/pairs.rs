//! Who takes whom in one round.

use super::priorities::Standings;

/// Visits the nodes by priority. Each that is still free takes all its nearest that are, by rank.
pub fn choose_pairs(standings: &Standings, n: usize) -> Vec<[u32; 2]> {
    let mut is_free = vec![true; n];
    let (mut pairs, mut len) = (vec![[0; 2]; n], 0);
    for (node, nearest) in standings.visits() {
        let (start, may_take) = (len, is_free[node as usize]);
        // Writing always and counting sometimes needs no branch.
        let mut try_to_take = |other: u32| {
            pairs[len] = [node, other];
            len += usize::from(may_take & is_free[other as usize]);
            is_free[other as usize] &= !may_take;
        };
        if let Some(nearest) = nearest.alone() {
            try_to_take(nearest);
        } else if may_take {
            standings.for_each(nearest, try_to_take);
            pairs[start..len].sort_unstable();
        }
        is_free[node as usize] &= len == start;
    }
    pairs.truncate(len);
    pairs
}
