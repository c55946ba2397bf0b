//! The temporary files that a killed run leaves. Each has its machine and process in its name.

use std::{
    ffi::OsStr,
    fs::{self, DirEntry},
    io,
    path::Path,
    time::Duration,
};

/// Begins the name of a file that is being written, or whose writer was killed.
const PARTIAL_PREFIX: &str = ".partial-";

/// A process on another machine cannot be asked whether it lives.
const ABANDONED_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);

pub(super) fn own_prefix() -> String {
    format!("{}{}-", machine_prefix(), std::process::id())
}

/// Whether the whole name is one that we give: the machine, the process and six random characters.
pub fn is_partial(name: &OsStr) -> bool {
    let parts = name.to_str().and_then(|name| name.strip_prefix(PARTIAL_PREFIX));
    let parts: Vec<&str> = parts.into_iter().flat_map(|parts| parts.split('-')).collect();
    let [machine, process, random] = parts[..] else { return false };
    (machine.len(), random.len()) == (8, 6)
        && u32::from_str_radix(machine, 16).is_ok()
        && process.parse::<u32>().is_ok()
        && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Removes the temporary files in `folder` whose writers are gone, as far as it may.
pub(super) fn remove_abandoned(folder: &Path) {
    let machine = machine_prefix();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_abandoned(&entry, &machine) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(entry: &DirEntry, machine: &str) -> bool {
    let name = entry.file_name();
    let Some(name) = name.to_str().filter(|_| is_partial(&name)) else {
        return false;
    };
    match name.strip_prefix(machine).and_then(|rest| rest.split('-').next()?.parse().ok()) {
        Some(process) => has_ended(process),
        None => (entry.metadata().and_then(|metadata| metadata.modified()))
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)),
    }
}

fn has_ended(process: libc::pid_t) -> bool {
    // SAFETY: signal 0 is never delivered; it only asks whether the process exists.
    let asked = unsafe { libc::kill(process, 0) };
    asked != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
}

/// Containers may share a host name and yet number their processes apart.
fn machine_prefix() -> String {
    let mut host = [0u8; 256];
    // SAFETY: the buffer is as long as stated.
    unsafe { libc::gethostname(host.as_mut_ptr().cast(), host.len()) };
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    let machine = blake3::hash(&[&host, namespace.as_os_str().as_encoded_bytes()].concat());
    format!("{PARTIAL_PREFIX}{}-", &machine.to_hex()[..8])
}

#[cfg(test)]
mod tests {
    use std::{fs::File, process::Command, time::SystemTime};

    use super::*;

    #[test]
    fn only_the_files_of_ended_writers_go() {
        let folder = tempfile::tempdir().unwrap();
        let mut ended = Command::new("true").spawn().unwrap();
        ended.wait().unwrap();
        let long_ago = SystemTime::now() - 2 * ABANDONED_AFTER;
        let cases = [
            (format!("{}abcdef", own_prefix()), long_ago, true),
            (format!("{}{}-abcdef", machine_prefix(), ended.id()), SystemTime::now(), false),
            (format!("{PARTIAL_PREFIX}0123abcd-1-aaaaaa"), SystemTime::now(), true),
            (format!("{PARTIAL_PREFIX}0123abcd-1-bbbbbb"), long_ago, false),
            (format!("{PARTIAL_PREFIX}download"), long_ago, true),
            ("mine.h5".to_owned(), long_ago, true),
        ];
        for (name, time, _) in &cases {
            File::create(folder.path().join(name)).unwrap().set_modified(*time).unwrap();
        }
        remove_abandoned(folder.path());
        for (name, _, stays) in cases {
            assert_eq!(folder.path().join(&name).exists(), stays, "{name}");
        }
    }
}
