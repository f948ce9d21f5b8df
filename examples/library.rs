use hivesh::arrow::array::AsArray;
use hivesh::arrow::datatypes::Int64Type;
use hivesh::{Monitor, Session};

fn main() -> hivesh::Result<()> {
    let home = tempfile::tempdir()?;
    let mut session = Session::open(home.path(), Monitor::new(|_, message| eprintln!("{message}")))?;
    session.set("hivevar:day", "2024-03-01")?;
    session.execute("create table sales (qty int) partitioned by (dt string)")?;
    session.execute("insert into sales partition (dt = '${day}') values (2), (5)")?;
    for batch in session.execute("select sum(qty) from sales where dt = '${day}'")? {
        assert_eq!(batch?.column(0).as_primitive::<Int64Type>().value(0), 7);
    }
    Ok(())
}
