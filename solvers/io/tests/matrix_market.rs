//! Reading and writing Matrix Market files.

use spelt_io::matrix_market::{self, Entries};
use spelt_io::{Result, TextFile};

fn read(kind: &str, body: &str) -> Result<Entries> {
    let text = format!("%%MatrixMarket matrix {kind}\n{body}");
    matrix_market::read(&TextFile::from_bytes("a.mtx", text.as_bytes()))
}

#[test]
fn every_kind_is_read() {
    for (kind, body, expected) in [
        (
            "Coordinate REAL General",
            "% note\r\n\r\n 2 3 2\r\n2\t3 1.5D0 % too\r\n1 1 0\r\n\r\n",
            &[(1, 2, 1.5), (0, 0, 0.0)][..],
        ),
        ("coordinate pattern symmetric", "2 2 1\n1 2", &[(0, 1, 1.0), (1, 0, 1.0)]),
        (
            "array integer general",
            "2 2\n1\n2\n3\n4",
            &[(0, 0, 1.0), (1, 0, 2.0), (0, 1, 3.0), (1, 1, 4.0)],
        ),
        (
            "array real symmetric",
            "2 2\n1\n2\n3",
            &[(0, 0, 1.0), (1, 0, 2.0), (0, 1, 2.0), (1, 1, 3.0)],
        ),
        ("array real skew-symmetric", "2 2\n5", &[(1, 0, 5.0), (0, 1, -5.0)]),
    ] {
        assert_eq!(read(kind, body).unwrap().triplets, expected, "{kind}");
    }
}

#[test]
fn bad_files_name_their_line() {
    let general = "coordinate real general";
    for (kind, body, expected) in [
        ("coordinate complex general", "", "a.mtx:1: the entries are \"complex\""),
        (general, "2 2 1\n0 1 1", "a.mtx:3: the row index must be from 1 to 2"),
        (general, "2 2 1\n1 1 1,5", "a.mtx:3: expected a finite number with a decimal point"),
        (general, "2 2 1\n1 1 nan", "a.mtx:3: expected a finite number"),
        (general, "2 2 1\n1 1", "a.mtx:3: expected `row column value`"),
        (general, "2 2 4000000000\n1 1 1", "a.mtx:2: this promises 4000000000 entries"),
        (general, "2 2 1\n1 1 1\n2 2 1", "a.mtx:4: line 2 promises only 1"),
        (general, "99999999999 2 1", "a.mtx:2: the number of rows must be"),
        (
            "coordinate real symmetric",
            "2 2 2\n1 2 1\n2 1 1",
            "a.mtx:4: a symmetric file has entries on both sides",
        ),
    ] {
        let message = read(kind, body).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_is_written_reads_back_exactly() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mtx");
    let matrix = Entries { shape: [2, 1], triplets: vec![(0, 0, 0.1), (1, 0, -1e-300)] };
    matrix_market::write(&path, &matrix)?;
    assert_eq!(matrix_market::read(&TextFile::read(&path)?)?, matrix);
    matrix_market::write_columns(&path, 2, &[0.1, -1e-300])?;
    assert_eq!(matrix_market::read(&TextFile::read(&path)?)?, matrix);
    Ok(())
}
