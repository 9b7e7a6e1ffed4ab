package com.hypixel.hytale.codec.builder;

import com.hypixel.hytale.codec.ExtraInfo;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;

public record BuilderCodec<T>(Function<BsonDocument, T> decoder, Function<T, BsonDocument> encoder) {
    public T decode(BsonValue value, ExtraInfo info) {
        return decoder.apply((BsonDocument) value);
    }

    public BsonDocument encode(T value, ExtraInfo info) {
        return encoder.apply(value);
    }
}
