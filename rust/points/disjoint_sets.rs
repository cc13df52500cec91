//! Union-find.

use crate::runtime::memory::prefetch_at;

/// A partition of `0..len`, in which a set is known by its lowest member.
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Every number in a set of its own.
    pub fn new(len: usize) -> Self {
        Self { parents: (0..len as u32).collect() }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// The lowest member of the set that holds `member`.
    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Warns that two members' sets will be looked up.
    pub fn prefetch(&self, members: [u32; 2]) {
        prefetch_at(&self.parents, members);
    }

    /// Numbers the sets by their lowest members, and returns each member's number and the count.
    pub fn into_labels(self) -> (Vec<u32>, usize) {
        let (mut labels, mut count) = (self.parents, 0);
        for member in 0..labels.len() {
            // A parent is never higher than its child, so it has its label already.
            let parent = labels[member] as usize;
            labels[member] =
                std::hint::select_unpredictable(parent == member, count, labels[parent]);
            count += u32::from(parent == member);
        }
        (labels, count as usize)
    }

    /// Joins two sets, and returns their lowest members in order; `None` if they were one already.
    pub fn join(&mut self, a: u32, b: u32) -> Option<[u32; 2]> {
        let (a, b) = (self.find(a), self.find(b));
        let (low, high) = (a.min(b), a.max(b));
        self.parents[high as usize] = low;
        (low != high).then_some([low, high])
    }
}
