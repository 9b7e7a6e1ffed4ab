package com.hypixel.hytale.server.core.util;

import org.bson.BsonDocument;

public class BsonUtil {
    public static String toJson(BsonDocument document) {
        return document.toString();
    }
}
