//! Whatever names and links an archive has, `gsp cp` writes nothing beside its destination.
#![no_main]

use std::fs;

use gsp_operator::internals::receive_archive;
use tar::EntryType;

/// Each line is an entry, as `KIND NAME TARGET`. `@` stands for a folder that must stay as it is.
fn archive(lines: &str, outside: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for line in lines.lines().take(8) {
        // No other absolute path, so that a fault does no harm to this machine.
        let mut words = line.split(' ').map(|word| word.trim_start_matches('/').replace('@', outside).into_bytes());
        let (mut header, mut word) = (tar::Header::new_gnu(), || words.next().unwrap_or_default());
        header.set_entry_type(EntryType::new(word().first().copied().unwrap_or_default()));
        let fields = header.as_old_mut();
        for field in [&mut fields.name, &mut fields.linkname] {
            field.iter_mut().zip(word()).for_each(|(place, byte)| *place = byte);
        }
        header.set_mode(0o755);
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, std::io::empty()).unwrap();
    }
    archive.into_inner().unwrap()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.matches("..").count() > 3 {
        return;
    }
    let temporary = tempfile::tempdir().unwrap();
    let root = temporary.path().join("a/b/c");
    let outside = root.join("outside");
    fs::create_dir_all(&outside).unwrap();
    fs::write(outside.join("kept"), "mine").unwrap();
    for lines in text.split('\x0c').take(3) {
        let staging = tempfile::tempdir_in(&root).unwrap();
        _ = receive_archive(&archive(lines, outside.to_str().unwrap()), staging.path(), &root.join("copy"));
    }
    assert!(
        fs::read_dir(&root)
            .unwrap()
            .all(|entry| ["copy", "outside"].map(Into::into).contains(&entry.unwrap().file_name()))
    );
    assert_eq!((fs::read_dir(&outside).unwrap().count(), fs::read(outside.join("kept")).unwrap()), (1, b"mine".into()));
});
