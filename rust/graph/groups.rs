//! A division of the vertices into groups.

/// Each vertex's group, and each group's vertices.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Groups {
    labels: Vec<u32>,
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl Groups {
    /// The `len` groups that `labels`, one for each vertex and all below `len`, describe.
    pub fn new(labels: Vec<u32>, len: usize) -> Self {
        let mut starts = vec![0; len + 1];
        labels.iter().for_each(|&group| starts[group as usize + 1] += 1);
        (0..len).for_each(|group| starts[group + 1] += starts[group]);
        let (mut next, mut members) = (starts.clone(), vec![0; labels.len()]);
        for (vertex, &group) in labels.iter().enumerate() {
            members[next[group as usize]] = vertex as u32;
            next[group as usize] += 1;
        }
        Self { labels, starts, members }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The group of each vertex.
    #[inline]
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// [`Self::labels`], with the rest freed.
    pub fn into_labels(self) -> Vec<u32> {
        self.labels
    }

    /// The vertices of one group, rising.
    #[inline]
    pub fn members(&self, group: usize) -> &[u32] {
        self.members_of_all(group..group + 1)
    }

    /// The vertices of consecutive groups, group by group.
    #[inline]
    pub fn members_of_all(&self, groups: std::ops::Range<usize>) -> &[u32] {
        &self.members[self.starts[groups.start]..self.starts[groups.end]]
    }

    /// Each vertex's position among the members of its group.
    pub fn places(&self) -> Vec<u32> {
        let mut places = vec![0; self.labels.len()];
        for group in 0..self.len() {
            for (place, &vertex) in self.members(group).iter().enumerate() {
                places[vertex as usize] = place as u32;
            }
        }
        places
    }
}
