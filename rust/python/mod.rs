//! The `graftwood._core` extension module. `python/graftwood/_core.pyi` gives its types.

mod allocator;
mod arrays;
mod assign;
mod chameleon;
mod copies;
mod execute;
mod geometry;
mod pool;
mod priority;
mod scores;
mod searcher;
mod tree;
mod tuning;

// Nothing has been run on free-threaded Python, so it keeps the GIL for this module.
#[pyo3::pymodule(gil_used = true)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        assign::{densest_rows, mask_noise, medoids, membership, predict},
        chameleon::{CheckedParams, bisect, chameleon},
        copies::{first_copies, has_enough_recall, ranks, with_copies},
        geometry::{check, distance_matrix, knn, mst, nearest_columns},
        priority::{Rounds, priorities, priority_mst},
        scores::compare,
        searcher::Searcher,
        tree::Tree,
        tuning::{default_tuning, sweep},
    };
    use crate::distance::{Metric, SparseNorm};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::execute::quieten_panics();
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        module.add("MAX_ROWS", crate::points::MAX_ROWS)?;
        module.add("MAX_WEIGHT", crate::points::Weights::MAX)?;
        module.add("NOISE_SCORE", crate::chameleon::NOISE_SCORE)?;
        module.add("STRATUM_RECALL", crate::neighbors::STRATUM_RECALL)?;
        module.add("METRICS", Metric::NAMED.map(|(name, _)| name))?;
        let dense = Metric::NAMED.iter().filter(|(_, metric)| SparseNorm::of(*metric).is_none());
        module.add("DENSE_METRICS", Vec::from_iter(dense.map(|(name, _)| name)))
    }

    #[pyfunction]
    fn require_count(name: &str, count: isize) -> PyResult<()> {
        Ok(crate::error::require_count(name, Some(count))?)
    }

    #[pyfunction]
    fn instruction_set() -> &'static str {
        crate::runtime::instruction_set()
    }

    #[pyfunction]
    fn available_threads() -> usize {
        super::pool::cores().get()
    }

    #[pyfunction]
    fn memory_capacity() -> PyResult<usize> {
        Ok(crate::runtime::memory_capacity()?)
    }
}
