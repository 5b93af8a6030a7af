//! Prints the seconds to read a file, and to read, type and pack it. `speed.py` runs this.

use std::{error::Error, time::Instant};

use fabmix::{Frame, Roles, Table};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: reading TABLE.csv")?;
    let (mut read, mut packed) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..5 {
        let began = Instant::now();
        let frame = Frame::read(&path)?;
        read = read.min(began.elapsed().as_secs_f64());
        let _table = Table::new(&frame, &Roles::new())?;
        packed = packed.min(began.elapsed().as_secs_f64());
    }
    println!("{read} {packed}");
    Ok(())
}
