//! The one-to-one matching of clusters that keeps the most rows.
//!
//! This is the Hungarian method by shortest augmenting paths (Jonker and Volgenant, 1987), run on
//! the table's non-empty cells. A dense table would be cubic in the number of clusters.
//!
//! Clusters of the first side are *bidders*, and those of the second are *lots*. Each bidder also
//! has a lot of its own that is worth nothing, and holding that one means staying unmatched.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::contingency::{Cell, Contingency};
use crate::Result;
use crate::runtime::{Random, Run};

const NOBODY: u32 = u32::MAX;

/// The number of rows in the cells of the best matching.
pub fn most_rows_matched(table: &Contingency, run: &Run) -> Result<u64> {
    let mut market = Market::new(table);
    // In their own order, clusters that overlap in a chain make every search walk the whole chain.
    let mut bidders: Vec<u32> = (0..table.sizes[0].len() as u32).collect();
    Random::new(0).shuffle(&mut bidders);
    for bidder in bidders {
        run.check()?;
        market.admit(bidder);
    }
    Ok(market.held.iter().map(|cell| u64::from(cell.count)).sum())
}

/// Every bidder admitted so far holds a lot that, at the current prices, profits it most.
struct Market<'a> {
    table: &'a Contingency,
    held: Vec<Cell>,
    holders: Vec<u32>,
    prices: Vec<i64>,
    /// For each lot in the current search: the least loss at which it was reached, and by whom.
    losses: Vec<i64>,
    reached_by: Vec<(u32, u32)>,
    reached: Vec<u32>,
    /// Lots by loss. Among equals a free lot goes first, as it ends the search; then breadth first.
    queue: BinaryHeap<Reverse<(i64, bool, usize, u32)>>,
}

impl<'a> Market<'a> {
    fn new(table: &'a Contingency) -> Self {
        let bidders = table.sizes[0].len();
        let lots = table.sizes[1].len() + bidders;
        Self {
            table,
            held: vec![Cell { second: NOBODY, count: 0 }; bidders],
            holders: vec![NOBODY; lots],
            prices: vec![0; lots],
            losses: vec![i64::MAX; lots],
            reached_by: vec![(NOBODY, 0); lots],
            reached: Vec::new(),
            queue: BinaryHeap::new(),
        }
    }

    fn admit(&mut self, newcomer: u32) {
        let free = self.cheapest_free_lot(newcomer);
        let total_loss = self.losses[free as usize];
        for lot in self.reached.drain(..) {
            let loss = std::mem::replace(&mut self.losses[lot as usize], i64::MAX);
            self.prices[lot as usize] += (total_loss - loss).max(0);
        }
        // Each bidder on the path moves to the lot that it reached, and leaves its own to the next.
        let mut lot = free;
        while lot != NOBODY {
            let (bidder, count) = self.reached_by[lot as usize];
            self.holders[lot as usize] = bidder;
            let taken = Cell { second: lot, count };
            lot = std::mem::replace(&mut self.held[bidder as usize], taken).second;
        }
    }

    /// Dijkstra's search, over chains of bidders who each give up their lot for another.
    fn cheapest_free_lot(&mut self, newcomer: u32) -> u32 {
        self.queue.clear();
        self.bid(newcomer, 0);
        loop {
            let Reverse((loss, is_held, _, lot)) =
                self.queue.pop().expect("the newcomer's own lot is free");
            if !is_held {
                return lot;
            }
            if loss == self.losses[lot as usize] {
                let holder = self.holders[lot as usize];
                self.bid(holder, loss + self.profit(self.held[holder as usize]));
            }
        }
    }

    /// Reaches the lots of a bidder, at a cost of `loss_if_unmatched` less what each would profit it.
    fn bid(&mut self, bidder: u32, loss_if_unmatched: i64) {
        let own = Cell { second: self.table.sizes[1].len() as u32 + bidder, count: 0 };
        for &cell in self.table.of(bidder as usize).iter().chain([&own]) {
            let (lot, loss) = (cell.second as usize, loss_if_unmatched - self.profit(cell));
            if loss < self.losses[lot] {
                if self.losses[lot] == i64::MAX {
                    self.reached.push(cell.second);
                }
                (self.losses[lot], self.reached_by[lot]) = (loss, (bidder, cell.count));
                let is_held = self.holders[lot] != NOBODY;
                self.queue.push(Reverse((loss, is_held, self.reached.len(), cell.second)));
            }
        }
    }

    fn profit(&self, cell: Cell) -> i64 {
        i64::from(cell.count) - self.prices[cell.second as usize]
    }
}
