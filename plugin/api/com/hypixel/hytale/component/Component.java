package com.hypixel.hytale.component;

public interface Component<E> {}
