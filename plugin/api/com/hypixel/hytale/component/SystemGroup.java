package com.hypixel.hytale.component;

public class SystemGroup<E> {}
