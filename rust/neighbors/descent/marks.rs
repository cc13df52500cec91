//! A set of vertices that is quick to test and to empty.

pub struct Marks {
    bits: Vec<u64>,
    members: Vec<u32>,
}

impl Marks {
    pub fn new(vertices: usize) -> Self {
        Self { bits: vec![0; vertices.div_ceil(64)], members: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    #[inline(always)]
    pub fn contains(&self, vertex: u32) -> bool {
        self.bits[vertex as usize / 64] >> (vertex % 64) & 1 == 1
    }

    /// Returns whether the vertex is new.
    #[inline(always)]
    pub fn insert(&mut self, vertex: u32) -> bool {
        let is_new = !self.contains(vertex);
        if is_new {
            self.bits[vertex as usize / 64] |= 1 << (vertex % 64);
            self.members.push(vertex);
        }
        is_new
    }

    pub fn clear(&mut self) {
        self.members.drain(..).for_each(|vertex| self.bits[vertex as usize / 64] = 0);
    }
}
