package com.hypixel.hytale.component;

public record Ref<E>(Store<E> getStore) {}
