package com.hypixel.hytale.component;

/** {@code entity} is a player's connection, or the height of a section. */
public record Ref<E>(Store<E> getStore, Object entity) {}
