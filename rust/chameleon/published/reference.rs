//! The published rules written plainly and slowly, for the tests. Only the parts and the sides of
//! each bisection come from the code under test.

use std::collections::BTreeSet;

/// A merge: the lowest ranks of its sides, then RI and RC if it was judged.
pub type Merge = ([u32; 2], Option<[f64; 2]>);

/// Objects are known by rank.
pub type Set = BTreeSet<u32>;

pub struct Reference<'a> {
    /// The weight between any two objects, or 0 if no edge joins them.
    pub weights: &'a [Vec<f64>],
    pub copies: &'a [usize],
    /// Gives one side of the least bisection of a cluster.
    pub halve: &'a dyn Fn(&Set) -> Set,
    /// By rank, each with EC and S of its own bisection once that is known.
    pub clusters: Vec<(Set, Option<[f64; 2]>)>,
    pub merges: Vec<Merge>,
}

impl Reference<'_> {
    /// Joins each lone object to the neighbour with the largest EC.
    pub fn absorb_lone_objects(&mut self) {
        while let Some((lone, other)) = (0..self.clusters.len())
            .filter(|&a| self.clusters[a].0.len() == 1)
            .find_map(|a| Some((a, self.strongest(a, self.neighbors(a))?)))
        {
            self.merge(lone, other, None);
        }
    }

    pub fn merge_by_product(&mut self, alpha: f64) {
        loop {
            let mut best: Option<(f64, usize, usize, [f64; 2])> = None;
            for a in 0..self.clusters.len() {
                for b in self.neighbors(a).into_iter().filter(|&b| a < b) {
                    let measures @ [ri, rc] = self.measures(a, b);
                    let score = ri * rc.powf(alpha);
                    if best.is_none_or(|best| score > best.0) {
                        best = Some((score, a, b, measures));
                    }
                }
            }
            let Some((_, a, b, measures)) = best else { return };
            self.merge(a, b, Some(measures));
        }
    }

    pub fn merge_by_thresholds(&mut self, least: [f64; 2]) {
        loop {
            let ranks: Vec<u32> = (0..self.clusters.len()).map(|a| self.rank(a)).collect();
            let mut has_merged = Set::new();
            for rank in ranks {
                if has_merged.contains(&rank) {
                    continue;
                }
                let a = (0..self.clusters.len()).find(|&a| self.rank(a) == rank).unwrap();
                let mut allowed = self.neighbors(a);
                allowed.retain(|&b| {
                    let [ri, rc] = self.measures(a, b);
                    !has_merged.contains(&self.rank(b)) && ri >= least[0] && rc >= least[1]
                });
                if let Some(b) = self.strongest(a, allowed) {
                    has_merged.extend([rank, self.rank(b)]);
                    let measures = self.measures(a, b);
                    self.merge(a, b, Some(measures));
                }
            }
            if has_merged.is_empty() {
                return;
            }
        }
    }

    fn rank(&self, cluster: usize) -> u32 {
        *self.clusters[cluster].0.first().unwrap()
    }

    /// EC and S of the edges between two sets.
    fn between(&self, a: &Set, b: &Set) -> [f64; 2] {
        let all =
            a.iter().flat_map(|&a| b.iter().map(move |&b| self.weights[a as usize][b as usize]));
        let edges: Vec<f64> = all.filter(|&weight| weight > 0.0).collect();
        let total: f64 = edges.iter().sum();
        [total, total / edges.len() as f64]
    }

    fn link(&self, a: usize, b: usize) -> [f64; 2] {
        self.between(&self.clusters[a].0, &self.clusters[b].0)
    }

    fn neighbors(&self, a: usize) -> Vec<usize> {
        (0..self.clusters.len()).filter(|&b| b != a && self.link(a, b)[0] > 0.0).collect()
    }

    fn strongest(&self, a: usize, others: Vec<usize>) -> Option<usize> {
        others
            .into_iter()
            .reduce(|b, c| if self.link(a, c)[0] > self.link(a, b)[0] { c } else { b })
    }

    fn inner(&mut self, cluster: usize) -> [f64; 2] {
        if self.clusters[cluster].1.is_none() {
            let members = &self.clusters[cluster].0;
            let side = (self.halve)(members);
            self.clusters[cluster].1 = Some(self.between(&side, &(members - &side)));
        }
        self.clusters[cluster].1.unwrap()
    }

    /// RI and RC.
    fn measures(&mut self, a: usize, b: usize) -> [f64; 2] {
        let ([ec, s], [ec_a, s_a], [ec_b, s_b]) = (self.link(a, b), self.inner(a), self.inner(b));
        let rows =
            |c: usize| self.clusters[c].0.iter().map(|&r| self.copies[r as usize] as f64).sum();
        let (n_a, n_b): (f64, f64) = (rows(a), rows(b));
        [2.0 * ec / (ec_a + ec_b), s / ((n_a * s_a + n_b * s_b) / (n_a + n_b))]
    }

    fn merge(&mut self, a: usize, b: usize, measures: Option<[f64; 2]>) {
        let (a, b) = (a.min(b), a.max(b));
        self.merges.push(([self.rank(a), self.rank(b)], measures));
        let (gone, _) = self.clusters.remove(b);
        self.clusters[a] = (&self.clusters[a].0 | &gone, None);
    }
}
