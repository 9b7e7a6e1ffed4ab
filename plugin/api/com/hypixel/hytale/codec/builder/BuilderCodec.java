package com.hypixel.hytale.codec.builder;

import com.hypixel.hytale.codec.ExtraInfo;
import org.bson.BsonDocument;
import org.bson.BsonValue;

public class BuilderCodec<T> {
    public native T decode(BsonValue value, ExtraInfo info);
    public native BsonDocument encode(T value, ExtraInfo info);
}
