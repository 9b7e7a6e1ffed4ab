//! What a check says about the files around the players.

use wayhold_testbed::sample;

use crate::harness::operator;

#[tokio::test]
async fn a_check_names_a_world_or_the_warps_that_cannot_be_read() {
    for file in ["universe/worlds/hub/config.json", "universe/warps.json"] {
        let server = sample::server(1);
        std::fs::write(server.path().join(file), "{\"UUID\": ").unwrap();
        let problems = operator(&server).await.checks().run(|| ()).await.unwrap().problems;
        let name = file.rsplit('/').next().unwrap();
        assert!(matches!(&problems[..], [only] if only.problem.contains(name)), "{problems:?}");
    }
}

#[tokio::test]
async fn a_check_names_every_world_that_cannot_be_read_and_strands_nobody_there() {
    let server = sample::server(1);
    for world in ["default", "hub"] {
        std::fs::write(server.path().join(format!("universe/worlds/{world}/config.json")), "{").unwrap();
    }
    let problems = operator(&server).await.checks().run(|| ()).await.unwrap().problems;
    let [first, second] = &problems[..] else { panic!("{problems:?}") };
    assert!(first.uuid.is_none() && first.problem.contains("default"), "{first:?}");
    assert!(second.uuid.is_none() && second.problem.contains("hub"), "{second:?}");
}
