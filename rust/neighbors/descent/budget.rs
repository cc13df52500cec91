//! Tells a descent early that exact search would be cheaper than going on.

use super::sample::RECALL;
use crate::neighbors::cost::Cost;

/// A forecast is not believed until this share of the limit is spent. Progress starts slowly.
const TRIAL: f64 = 0.03;

/// Forecasts the work left as if equal work always found an equal share of what is missing.
pub struct Budget {
    cost: Cost,
    limit: f64,
    spent: f64,
    /// The recall at the last look.
    pub recall: f64,
}

impl Budget {
    /// `limit` is the cost for each point of the search that would take over.
    pub fn new(cost: Cost, limit: usize) -> Self {
        Self { cost, limit: limit as f64, spent: 0.0, recall: 0.0 }
    }

    /// Notes that so many more `pairs` for each point led to `recall`, and says whether to go on.
    pub fn allows_more(&mut self, pairs: usize, recall: f64) -> bool {
        let progress = |from: f64, to: f64| libm::log((1.0 - from) / (1.0 - to));
        let step = self.cost.joins(pairs.max(1)) as f64;
        let (made, needed) = (progress(self.recall, recall), progress(recall, RECALL));
        (self.spent, self.recall) = (self.spent + step, recall);
        let is_affordable = recall >= RECALL || step * needed < self.limit * made;
        self.spent < TRIAL * self.limit || (is_affordable && self.spent < self.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_progress_ends_a_search_long_before_the_limit() {
        let cost = Cost { columns: 100, k: 30 };
        let goes_on = |recalls: [f64; 2]| {
            let mut budget = Budget::new(cost, cost.joins(10_000));
            recalls.into_iter().all(|recall| budget.allows_more(256, recall))
        };
        assert!(goes_on([0.3, 0.5]));
        assert!(!goes_on([0.02, 0.04]));
        assert!(!goes_on([0.64, 0.645]));
    }
}
