//! How much memory the process may use.

#[cfg(target_os = "linux")]
use std::path::Path;
use std::sync::LazyLock;

use crate::{Error, Result};

const VARIABLE: &str = "GRAFTWOOD_MEMORY";

static CAPACITY: LazyLock<Result<usize>> = LazyLock::new(|| {
    let given = std::env::var_os(VARIABLE).unwrap_or_default();
    match given.to_string_lossy().trim() {
        "" => Ok(of_system().unwrap_or(usize::MAX)),
        size => parse_size(size).ok_or_else(|| {
            Error::Invalid(format!(
                "{VARIABLE} is {size:?}, but must be a size such as 4G, 512M or 4000000000"
            ))
        }),
    }
});

/// The bytes that `GRAFTWOOD_MEMORY` gives, or else those of this machine or container.
///
/// # Errors
///
/// If that variable holds no size.
pub fn memory_capacity() -> Result<usize> {
    CAPACITY.clone()
}

/// A number of bytes, perhaps with a unit. As in Docker and Slurm, 1K is 1024.
fn parse_size(text: &str) -> Option<usize> {
    let text = text.to_ascii_lowercase();
    let text = text.strip_suffix('b').unwrap_or(&text);
    let text = text.strip_suffix('i').unwrap_or(text);
    let mut units = ['k', 'm', 'g', 't'].into_iter().zip(1..);
    let with_unit = units.find_map(|(unit, power)| Some((text.strip_suffix(unit)?, power)));
    let (number, power) = with_unit.unwrap_or((text, 0));
    let bytes = number.trim().parse::<f64>().ok()? * 1024u64.pow(power) as f64;
    (bytes >= 1.0 && bytes.is_finite()).then_some(bytes as usize)
}

#[cfg(not(target_os = "linux"))]
fn of_system() -> Option<usize> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    Some(system.total_memory() as usize).filter(|&bytes| bytes > 0)
}

#[cfg(target_os = "linux")]
fn of_system() -> Option<usize> {
    // SAFETY: `sysconf` only reads the system's settings.
    let [pages, page_size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let machine = (pages > 0 && page_size > 0).then(|| pages as usize * page_size as usize);
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    machine.into_iter().chain(cgroup_limit(read)).min()
}

/// The least limit of the process's control group and of those above it, in version 1 or 2.
#[cfg(target_os = "linux")]
fn cgroup_limit(read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_else(|| "0::/".into());
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
            }
            _ => return None,
        };
        // A container may mount only the end of the path, so every run of its parts is tried.
        let parts: Vec<&str> = group.split('/').filter(|part| !part.is_empty()).collect();
        let limits_from = |first: usize| {
            let files = (first..=parts.len())
                .map(|end| Path::new(mount).join(parts[first..end].join("/")).join(file));
            files.map(|path| read(&path)).collect::<Vec<_>>()
        };
        let limits = (0..=parts.len())
            .map(limits_from)
            .find(|limits| limits.iter().skip(1).any(Option::is_some) || limits.len() == 1)?;
        limits.into_iter().filter_map(|limit| limit?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_or_refused() {
        for text in ["4G", "4g", "4 GB", "4GiB", "4Gi", "4096M", "4294967296"] {
            assert_eq!(parse_size(text), Some(4 << 30), "{text}");
        }
        assert_eq!(parse_size("1.5k"), Some(1536));
        for text in ["G", "lots", "-1", "0", "4X", "nan", "inf"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_tightest_enclosing_control_group_sets_the_limit() {
        let limit = |groups: &str, files: &[(&str, &str)]| {
            cgroup_limit(|path| match path.strip_prefix("/sys/fs/cgroup") {
                Ok(name) => files
                    .iter()
                    .find(|file| name == Path::new(file.0))
                    .map(|file| file.1.to_owned()),
                Err(_) => Some(groups.to_owned()),
            })
        };
        let nested =
            [("job/memory.max", "700\n"), ("job/step/memory.max", "max\n"), ("memory.max", "900")];
        assert_eq!(limit("0::/job/step\n", &nested), Some(700));
        assert_eq!(limit("0::/docker/1a2b/job/step\n", &nested), Some(700));
        assert_eq!(limit("0::/elsewhere\n", &nested), Some(900));
        assert_eq!(limit("0::/\n", &[]), None);
        let old = [("memory/job/memory.limit_in_bytes", "500\n")];
        assert_eq!(limit("5:cpu:/other\n4:memory:/job\n0::/\n", &old), Some(500));
    }
}
