package com.hypixel.hytale.component.query;

public interface Query<E> {}
