//! Adds to the generated OpenAPI document what holds for every route.

use serde_json::{Value, json};
use utoipa::openapi::OpenApi;

use crate::http::HttpError;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Wayhold", description = "Look at, change and restore the players of a Hytale server."),
    security(("token" = [])),
    components(schemas(HttpError))
)]
struct Frame;

const FAILURES: [(&str, &str); 9] = [
    ("400", "The request does not have the form described here."),
    ("401", "The token is missing or wrong."),
    ("403", "The token does not allow this, or the request came from another origin or under another host name."),
    ("404", "There is no such player, moment, value or place. `removed` is a player whom a restore brings back."),
    ("409", "Nothing was changed: `refused`, `conflict`, `stock_server`, `ambiguous`, `online` or `damaged`."),
    ("413", "The body is too large."),
    ("415", "The body is not marked as JSON."),
    ("500", "A file or a setting on the server cannot be used."),
    ("503", "Storage does not answer. A change with an `id` can safely be sent again."),
];

pub(super) fn finish(routes: OpenApi) -> Value {
    let mut document = json!(<Frame as utoipa::OpenApi>::openapi().merge_from(routes));
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    let error = json!({"application/json": {"schema": {"$ref": "#/components/schemas/HttpError"}}});
    for (status, description) in FAILURES {
        document["components"]["responses"][status] = json!({"description": description, "content": error});
        for operation in members(&mut document["paths"]).flat_map(members) {
            operation["responses"][status] = json!({"$ref": format!("#/components/responses/{status}")});
        }
    }
    // Each of these objects has its one key and no other, which the derive leaves unsaid.
    if let Some(variants) = document["components"]["schemas"]["Destination"]["oneOf"].as_array_mut() {
        for variant in variants {
            if variant["type"] == "object" {
                variant["additionalProperties"] = false.into();
            }
        }
    }
    bound_integers(&mut document);
    document
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|members| members.values_mut())
}

/// The derive calls `u32` an `int32` and `u64` an `int64`, and gives neither its upper bound.
fn bound_integers(value: &mut Value) {
    if let Value::Object(schema) = value
        && schema.contains_key("minimum")
        && !schema.contains_key("maximum")
    {
        let is_u32 = schema.remove("format").is_some_and(|format| format == "int32");
        let maximum = if is_u32 { u32::MAX.into() } else { u64::MAX };
        schema.insert("maximum".to_owned(), maximum.into());
    }
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(bound_integers),
        other => members(other).for_each(bound_integers),
    }
}
