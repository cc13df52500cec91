//! Union-find.

/// A partition of `0..len`, in which a set is known by its lowest member.
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Every number in a set of its own.
    pub fn new(len: usize) -> Self {
        Self { parents: (0..len as u32).collect() }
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

    /// Joins two sets, and returns their lowest members in order; `None` if they were one already.
    pub fn join(&mut self, a: u32, b: u32) -> Option<[u32; 2]> {
        let (a, b) = (self.find(a), self.find(b));
        let (low, high) = (a.min(b), a.max(b));
        self.parents[high as usize] = low;
        (low != high).then_some([low, high])
    }
}
