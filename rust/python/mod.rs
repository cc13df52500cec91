//! The `graftwood._core` extension module. `python/graftwood/_core.pyi` gives its types.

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

use pyo3::prelude::*;

use crate::distance::Metric;
use crate::runtime::HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

// Nothing has been run on free-threaded Python, so it keeps the GIL for this module.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    execute::quieten_panics();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("MAX_ROWS", crate::points::MAX_ROWS)?;
    module.add("MAX_WEIGHT", crate::points::Weights::MAX)?;
    module.add("NOISE_SCORE", crate::chameleon::NOISE_SCORE)?;
    module.add("METRICS", Metric::NAMED.map(|(name, _)| name))?;
    module.add_function(wrap_pyfunction!(instruction_set, module)?)?;
    module.add_function(wrap_pyfunction!(copies::first_copies, module)?)?;
    module.add_function(wrap_pyfunction!(copies::ranks, module)?)?;
    module.add_function(wrap_pyfunction!(geometry::check, module)?)?;
    module.add_function(wrap_pyfunction!(geometry::distance_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(geometry::knn, module)?)?;
    module.add_function(wrap_pyfunction!(geometry::nearest_columns, module)?)?;
    module.add_function(wrap_pyfunction!(geometry::mst, module)?)?;
    module.add_function(wrap_pyfunction!(priority::priorities, module)?)?;
    module.add_function(wrap_pyfunction!(priority::priority_mst, module)?)?;
    module.add_function(wrap_pyfunction!(chameleon::chameleon, module)?)?;
    module.add_function(wrap_pyfunction!(chameleon::default_neighbors, module)?)?;
    module.add_function(wrap_pyfunction!(chameleon::bisect, module)?)?;
    module.add_function(wrap_pyfunction!(tuning::default_tuning, module)?)?;
    module.add_function(wrap_pyfunction!(tuning::sweep, module)?)?;
    module.add_function(wrap_pyfunction!(assign::predict, module)?)?;
    module.add_function(wrap_pyfunction!(assign::membership, module)?)?;
    module.add_function(wrap_pyfunction!(assign::medoids, module)?)?;
    module.add_function(wrap_pyfunction!(assign::densest_rows, module)?)?;
    module.add_function(wrap_pyfunction!(assign::mask_noise, module)?)?;
    module.add_function(wrap_pyfunction!(scores::compare, module)?)?;
    module.add_function(wrap_pyfunction!(available_threads, module)?)?;
    module.add_function(wrap_pyfunction!(memory_capacity, module)?)?;
    module.add_class::<priority::Rounds>()?;
    module.add_class::<searcher::Searcher>()?;
    module.add_class::<tree::Tree>()?;
    Ok(())
}

#[pyfunction]
fn instruction_set() -> &'static str {
    crate::runtime::instruction_set()
}

#[pyfunction]
fn available_threads() -> usize {
    pool::cores().get()
}

#[pyfunction]
fn memory_capacity() -> PyResult<usize> {
    Ok(crate::runtime::memory_capacity()?)
}
