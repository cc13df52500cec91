//! Which levels of the tree are worth looking at.

use super::history::History;

const MOST_SUGGESTIONS: usize = 5;

/// The best few numbers of clusters, best first and at least one, each with a score from 0 to 1.
///
/// A level scores by how far the next merge's score falls below that of every merge before it.
pub fn suggest(history: &History) -> Vec<(usize, f64)> {
    let mut levels = Vec::new();
    let mut lowest = f64::INFINITY;
    for (merge, n_clusters) in history.judged.iter().zip((2..history.judged.len() + 2).rev()) {
        let score = merge.verdict.log_score;
        if score < lowest && (lowest.is_finite() || score.is_infinite()) {
            levels.push((n_clusters, 1.0 - libm::exp(score - lowest)));
        }
        lowest = lowest.min(score);
    }
    levels.push((1, 0.0));
    levels.sort_by(|a, b| b.1.total_cmp(&a.1));
    if let Some(stop) = history.stopped_at {
        levels.retain(|level| level.0 != stop);
        levels.insert(0, (stop, 1.0));
    }
    levels.truncate(MOST_SUGGESTIONS);
    levels
}
