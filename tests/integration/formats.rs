//! SPSS, Stata and Excel files, as `tests/data/formats/make.py` writes them. The Python tests write many more.
#![cfg(all(feature = "excel", feature = "report", feature = "spss", feature = "stata"))]

use fabmix::{ColumnType, Distribution, Frame, Learner, Reader, Report, Roles, Table};

fn path(kind: &str) -> String {
    format!("tests/data/formats/survey.{kind}")
}

#[test]
fn every_format_gives_the_same_cells() {
    for kind in ["sav", "dta", "xlsx"] {
        let frame = Frame::read(path(kind)).unwrap();
        let line = |row| {
            frame.columns().map(|column| column.text(row).unwrap_or_default()).collect::<Vec<_>>().join(",")
        };
        assert_eq!((frame.names().join(","), frame.n_rows()), ("trust,age,town,seen".into(), 6), "{kind}");
        assert_eq!(
            [0, 2, 3].map(line),
            ["slight,21.5,Zürich,2024-01-01", "firm,,,2024-01-03", ",58,Bern,2024-01-04"],
            "{kind}"
        );
    }
}

#[test]
fn labels_are_levels_in_their_order_and_keep_their_numbers() {
    for kind in ["sav", "dta"] {
        let frame = Frame::read(path(kind)).unwrap();
        let table = Table::new(&frame, &Roles::new().distribution(["trust"], Distribution::Ordinal)).unwrap();
        assert_eq!(table.columns()[0].levels(), ["slight", "middling", "firm"]);
        let model = Learner::new().components(1).fit(&table).unwrap();
        assert!(Report::new(&model, &table).to_html().unwrap().contains("Trust in &lt;others&gt;"));
        assert!(model.assign(&Frame::read(path("xlsx")).unwrap()).unwrap().notes().is_empty());

        assert!(Table::new(&frame, &Roles::new().column_type(["trust"], ColumnType::Gaussian)).is_ok());
        for code in ["3", "Firm"] {
            let frame = Reader::new().missing([code]).read(path(kind)).unwrap();
            assert_eq!([1, 2].map(|row| frame.column("trust").unwrap().number(row)), [Some(2.0), None]);
        }
    }
}

#[test]
fn a_sheet_is_chosen_by_name_or_number() {
    assert!(Frame::read(path("xlsx")).unwrap().notes().concat().contains("not `Waves`; --sheet"));
    for sheet in ["waves", "2"] {
        assert_eq!(Reader::new().sheet(sheet).read(path("xlsx")).unwrap().names(), ["wave"]);
    }
    let refusal = |kind| Reader::new().sheet("3").read(path(kind)).unwrap_err().to_string();
    assert!(refusal("xlsx").contains("`Answers`, `Waves`") && refusal("sav").contains("only a workbook"));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for kind in ["sav", "dta", "xlsx"] {
        let bytes = std::fs::read(path(kind)).unwrap();
        for cut in [60, 100, bytes.len() / 2] {
            assert!(Reader::new().read_from(&bytes[..bytes.len() - cut]).is_err(), "{kind} less {cut}");
        }
    }
}
