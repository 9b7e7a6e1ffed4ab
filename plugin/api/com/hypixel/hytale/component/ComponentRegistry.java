package com.hypixel.hytale.component;

import org.bson.BsonDocument;

public class ComponentRegistry<E> {
    public native BsonDocument serialize(Holder<E> holder);
    public native Holder<E> deserialize(BsonDocument document);
    public native Data<E> getData();

    public static class Data<E> {
        public native ComponentType<E, ?> getComponentType(String id);
    }
}
