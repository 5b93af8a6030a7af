//! Whatever the bytes, reading gives a consistent table or an error, and never panics.

use fabmix::{ColumnType, Format, Reader, Roles, Table};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

const PIECES: [&str; 40] = [
    ",",
    ",",
    ",",
    "\n",
    "\n",
    "\n",
    "\r",
    ";",
    "\t",
    " ",
    "\"",
    "\"\"",
    "0",
    "1",
    "1",
    "2",
    "0,1,0,1,",
    ".",
    "-",
    "e",
    "1e308",
    "-1e308",
    "5e-324",
    "inf",
    "NA",
    "yes",
    "no",
    "id",
    "Total",
    "é",
    "\u{feff}",
    "\0",
    "%",
    "$",
    "'=",
    "(missing)",
    "sep=;\n",
    "2024-01-31",
    "%%MatrixMarket matrix coordinate real general\n",
    "3 3 1\n",
];

fn config() -> Config {
    Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn scraps(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(&PIECES[..]), 0..most).prop_map(|pieces| pieces.concat())
}

fn readers() -> impl Strategy<Value = Reader> {
    let plain = Reader::new;
    select(vec![
        plain(),
        plain().header(false).keep_empty_rows(true),
        plain().header(true).skip(1).decimal(','),
        plain().delimiter(' ').missing(["1"]),
        plain().format(Format::Baskets),
        plain().encoding("shift_jis"),
    ])
}

fn check(reader: &Reader, bytes: &[u8]) {
    let Ok(frame) = reader.read_from(bytes) else { return };
    assert!(frame.n_rows() > 0);
    for column in frame.columns() {
        for row in 0..frame.n_rows() {
            assert!(column.number(row).is_none_or(|number| number.is_finite() && column.text(row).is_some()));
        }
    }
    let weighted = frame.names().last().into_iter().fold(Roles::new(), Roles::weights);
    let forced = [ColumnType::Binary, ColumnType::Gaussian].map(|forced| Roles::new().all_types(forced));
    for roles in [Roles::new(), Roles::new().gaps_as_level(true), weighted].iter().chain(&forced) {
        let Ok(table) = Table::new(&frame, roles) else { continue };
        assert!(!table.columns().is_empty());
        assert!(table.columns().iter().all(|column| column.levels().len() != 1));
        assert!(frame.names().len() - table.columns().len() - table.set_aside().len() <= 1);
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn scraps_of_text(reader in readers(), text in scraps(60)) {
        check(&reader, text.as_bytes());
    }

    #[test]
    fn scraps_in_cells(reader in readers(), rows in prop::collection::vec([scraps(3), scraps(2), scraps(2)], 0..20)) {
        let lines: Vec<String> = rows.iter().map(|row| row.each_ref().map(|cell| cell.replace(['\n', '\r', ',', '"'], "")).join(",")).collect();
        check(&reader, lines.join("\n").as_bytes());
    }

    #[test]
    fn damaged_files(
        path in select(&["tests/data/people.csv", "tests/data/people-snappy.parquet", "tests/data/people-zstd.parquet", "tests/data/formats/survey.sav", "tests/data/formats/survey.dta", "tests/data/formats/survey.xlsx"][..]),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let mut bytes = std::fs::read(path).unwrap();
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        check(&Reader::new(), &bytes);
    }

    #[test]
    fn numbers_come_back_exactly(cells in prop::collection::vec("-?[0-9]{1,10}(\\.[0-9]{1,10})?", 400)) {
        let lines: Vec<String> = cells.chunks(2).map(|pair| pair.join(",")).collect();
        let frame = Reader::new().header(false).read_from(lines.join("\n").as_bytes()).unwrap();
        for (index, cell) in cells.iter().enumerate() {
            let column = frame.columns().nth(index % 2).unwrap();
            prop_assert_eq!(column.number(index / 2), cell.parse().ok());
            prop_assert!(cell.len() > 15 || column.written(index / 2) == *cell, "{}", cell);
        }
    }

    #[test]
    fn any_cells_that_a_csv_writer_quotes_come_back(rows in prop::collection::vec(["[a-c0-1][a-c,\"\n 1é]{0,9}[a-c]", "[01]", "[01]"], 1..20)) {
        let mut writer = csv::Writer::from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let frame = Reader::new().delimiter(',').header(false).skip(0).read_from(&writer.into_inner().unwrap()[..]).unwrap();
        for (row, cells) in rows.iter().enumerate() {
            prop_assert_eq!(frame.columns().map(|column| column.written(row)).collect::<Vec<_>>(), cells);
        }
    }
}
